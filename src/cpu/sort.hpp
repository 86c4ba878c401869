// The CPU's counterpart of the GPU's device-wide sort.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"

namespace sparsa::cpu {

/// A stable sort of `keys`, which lie in [0, key_limit), that takes `payload` along. The buffers
/// may be exchanged for others.
template <Index I>
void sort_by_key(Backend backend, Buffer<I>& keys, Buffer<I>& payload, std::int64_t key_limit);

}  // namespace sparsa::cpu
