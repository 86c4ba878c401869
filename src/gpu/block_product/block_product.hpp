// The values of a product of block matrices on the GPU.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"
#include "core/block_product.hpp"

namespace sparsa::gpu {

/// A single block of C that is larger is summed where it will stay.
inline constexpr std::int64_t most_window_bytes = 32 << 10;

/// Neighbouring blocks of one row of C, from position `first` on.
template <Index I>
struct Window {
  I row;
  I first;
};

/// Each row of C is cut into windows that fit in shared memory.
template <Index I>
struct Windows {
  int width = 0;            ///< In blocks.
  Buffer<Window<I>> later;  ///< Those that do not start a row, in any order.
  /// The most blocks of A that a window takes in, which it does one after another.
  std::int64_t longest_walk = 0;
};

template <Index I>
Windows<I> cut_into_windows(Backend backend, Pattern<I> a, Pattern<I> c, std::int64_t block_bytes);

/// Neither allocates nor waits.
template <Value T, Index I>
void multiply_blocks(Backend backend, const Windows<I>& windows, const BlockProduct<T, I>& job);

}  // namespace sparsa::gpu
