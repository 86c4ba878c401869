// Parallel loops on the GPU, under the names that the CPU gives them too.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/native.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

inline constexpr int loop_threads = 256;
inline constexpr int loop_steps_per_thread = 4;
inline constexpr int loop_tile = loop_threads * loop_steps_per_thread;

template <class Body>
__global__ void __launch_bounds__(loop_threads) for_each_kernel(std::int64_t count, Body body) {
  const std::int64_t i = thread_in_grid();
  if (i < count) body(i);
}

/// Calls `body(i)` for each i in [0, count).
template <class Body>
void for_each(Backend backend, std::int64_t count, Body body) {
  launch(backend, for_each_kernel<Body>, {ceil_div(count, loop_threads), loop_threads}, count,
         body);
}

template <Index I, class Body>
__global__ void __launch_bounds__(loop_threads) for_each_entry_kernel(Pattern<I> a, Body body) {
  // Two threads find the rows that the tile spans, which leaves the others a short search.
  __shared__ I row_at_end[2];
  const std::int64_t first = index_in_grid<Block>() * loop_tile;
  const std::int64_t last = lesser<std::int64_t>(first + loop_tile, a.nnz);
  if (Block::rank() < 2) {
    row_at_end[Block::rank()] =
        segment_of(a.offsets, I{0}, a.rows, Block::rank() == 0 ? first : last - 1);
  }
  Block::sync();
  for (std::int64_t k = first + Block::rank(); k < last; k += loop_threads) {
    body(segment_of(a.offsets, row_at_end[0], row_at_end[1] + 1, k), static_cast<I>(k));
  }
}

/// Calls `body(row, k)` for each entry k, balanced by entries.
template <Index I, class Body>
void for_each_entry(Backend backend, Pattern<I> a, Body body) {
  launch(backend, for_each_entry_kernel<I, Body>, {ceil_div(a.nnz, loop_tile), loop_threads}, a,
         body);
}

}  // namespace sparsa::gpu
