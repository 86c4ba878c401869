// The vendor's device-wide scan and sort. Their headers are slow to compile, so one file has them.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"

namespace sparsa::gpu {

/// Replaces each element by the sum of those before it.
template <Index I>
void exclusive_scan(Backend backend, I* data, std::int64_t count);

/// A stable sort of `keys`, which lie in [0, key_limit), that takes `payload` along. The buffers
/// may be exchanged for others.
template <Index I>
void sort_by_key(Backend backend, Buffer<I>& keys, Buffer<I>& payload, std::int64_t key_limit);

}  // namespace sparsa::gpu
