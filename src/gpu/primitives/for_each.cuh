// Parallel loops on the GPU, under the names that the CPU gives them too.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/native.hpp"
#include "gpu/primitives/search.cuh"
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

/// The rows of the first and the last entry of a tile. For all the threads of the block.
template <Index I>
__device__ const I* rows_of_tile(const Pattern<I>& a, std::int64_t first, std::int64_t last) {
  __shared__ I row_at_end[2];
  if (const int end = FullTeam::index_in_block(); end < 2) {
    const auto k = static_cast<I>(end == 0 ? first : last - 1);
    const I row = count_before(a.rows, [&](I other) { return a.offsets[other + 1] <= k; });
    if (FullTeam::rank() == 0) row_at_end[end] = row;
  }
  Block::sync();
  return row_at_end;
}

template <Index I, class Body>
__global__ void __launch_bounds__(loop_threads) for_each_entry_kernel(Pattern<I> a, Body body) {
  const std::int64_t first = index_in_grid<Block>() * loop_tile;
  const std::int64_t last = lesser<std::int64_t>(first + loop_tile, a.nnz);
  const I* const rows = rows_of_tile(a, first, last);
  for (std::int64_t k = first + Block::rank(); k < last; k += loop_threads) {
    body(segment_of(a.offsets, rows[0], rows[1] + 1, k), static_cast<I>(k));
  }
}

/// Calls `body(row, k)` for each entry k, balanced by entries.
template <Index I, class Body>
void for_each_entry(Backend backend, Pattern<I> a, Body body) {
  launch(backend, for_each_entry_kernel<I, Body>, {ceil_div(a.nnz, loop_tile), loop_threads}, a,
         body);
}

}  // namespace sparsa::gpu
