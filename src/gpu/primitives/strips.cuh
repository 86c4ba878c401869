// A parallel loop over a dense matrix that gives each thread a few elements, so that their loads
// overlap. A block covers a tile, as flat as the lines allow. Where lines are crossed it is square
// instead, so that the block uses whole memory sectors of the operands in both directions.
#pragma once

#include <bit>
#include <cstdint>

#include "core/lines.hpp"
#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {

struct Strip {
  static constexpr int capacity = loop_steps_per_thread;

  std::int64_t line;
  std::int64_t first;
  std::int64_t end;
  int step;

  /// Calls `body(slot, position)` for each element, where `slot < capacity`. Spare slots repeat
  /// the first element, because a branch around each load would keep them from overlapping.
  template <class Body>
  __device__ void each(Body body) const {
#pragma unroll
    for (int slot = 0; slot < capacity; ++slot) {
      const std::int64_t position = first + static_cast<std::int64_t>(slot * step);
      body(slot, position < end ? position : first);
    }
  }
};

/// The threads of a block stand in rows of `1 << width_bits`.
template <class Body>
__global__ void __launch_bounds__(loop_threads)
    for_each_strip_kernel(Lines lines, int width_bits, unsigned tiles_across, Body body) {
  const int width = 1 << width_bits;
  const std::int64_t down = blockIdx.x / tiles_across;
  const std::int64_t across = blockIdx.x % tiles_across;
  const std::int64_t line = (down * loop_threads + Block::rank()) >> width_bits;
  const std::int64_t first = across * width * Strip::capacity + (Block::rank() & (width - 1));
  if (line < lines.count && first < lines.length) body(Strip{line, first, lines.length, width});
}

/// Calls `body(strip)` for strips that cover the lines. It reads all of a strip before it writes.
template <class Body>
void for_each_strip(Backend backend, Lines lines, Body body) {
  constexpr int crossed_height = 16;
  const auto power_of_two_for = [](std::int64_t wanted, int most) {
    return static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(lesser<std::int64_t>(wanted, most))));
  };
  const int widest =
      loop_threads / (lines.crossed ? power_of_two_for(lines.count, crossed_height) : 1);
  const int width = power_of_two_for(ceil_div(lines.length, Strip::capacity), widest);
  const std::int64_t across = ceil_div(lines.length, std::int64_t{width} * Strip::capacity);
  const std::int64_t down = ceil_div(lines.count, loop_threads / width);
  launch(backend, for_each_strip_kernel<Body>, {down * across, loop_threads}, lines,
         std::countr_zero(static_cast<unsigned>(width)), static_cast<unsigned>(across), body);
}

}  // namespace sparsa::gpu
