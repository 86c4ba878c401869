// The CPU's counterpart of the GPU's device-wide sort.
#pragma once

#include <cstdint>
#include <numeric>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"

namespace sparsa::cpu {

/// A stable sort of `keys`, which lie in [0, key_limit), that takes `payload` along. The buffers
/// may be exchanged for others.
template <Index I>
void sort_by_key(Backend backend, Buffer<I>& keys, Buffer<I>& payload, std::int64_t key_limit);

/// Sorted keys, and where each was before.
template <Index I>
struct SortedCopy {
  SortedCopy(const I* unsorted, I count, std::int64_t key_limit)
      : keys(unsorted, count, Device::cpu(), Device::cpu()), origins(count, Device::cpu()) {
    std::iota(origins.data(), origins.data() + count, 0);
    sort_by_key(Backend{}, keys, origins, key_limit);
  }

  Buffer<I> keys;
  Buffer<I> origins;
};

}  // namespace sparsa::cpu
