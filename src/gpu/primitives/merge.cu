// The counting half of merge.cuh. A block copies its tile of both patterns to shared memory, where
// each thread finds its stretch of the path by the search that found the tile, and walks it.

#include "gpu/primitives/merge.cuh"

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/runtime/algorithms.hpp"

namespace sparsa::gpu {
namespace {

/// The part of a pattern that lies in a tile, whose first and last rows may be cut.
template <Index I>
struct TileRows {
  const std::int16_t* offsets;
  const I* indices;
};

template <Index I>
__device__ TileRows<I> load_tile(Pattern<I> a, I first_row, int rows, I first, int entries,
                                 std::int16_t* offsets, I* indices) {
#pragma unroll 4
  for (int k = Block::rank(); k < entries; k += merge_threads) indices[k] = a.indices[first + k];
  for (int row = Block::rank(); row <= rows; row += merge_threads) {
    const I offset = row == 0 ? 0 : row == rows ? entries : a.offsets[first_row + row] - first;
    offsets[row] = static_cast<std::int16_t>(offset);
  }
  return {offsets, indices};
}

template <Index I>
__global__ void __launch_bounds__(merge_threads)
    count_merge_kernel(Pattern<I> whole_a, Pattern<I> whole_b, Kept kept,
                       const MergePoint<I>* points, MergeSteps* steps, std::int64_t* counts) {
  // A tile may have one step more, to keep a pair together.
  __shared__ I indices[merge_tile + 1];
  __shared__ std::int16_t offsets[2][merge_tile + 2];
  const MergePoint<I> first = points[blockIdx.x];
  const MergePoint<I> last = points[blockIdx.x + 1];
  const auto row_ends = static_cast<int>(last.row - first.row);
  const auto in_a = static_cast<int>(last.a - first.a);
  const auto in_b = static_cast<int>(last.b - first.b);
  const int rows = row_ends + 1;
  const auto a = load_tile(whole_a, first.row, rows, first.a, in_a, offsets[0], indices);
  const auto b = load_tile(whole_b, first.row, rows, first.b, in_b, offsets[1], indices + in_a);
  Block::sync();

  const int length = row_ends + in_a + in_b;
  const int start = lesser(Block::rank() * merge_steps_per_thread, length);
  const int end = lesser(start + merge_steps_per_thread, length);
  const MergePoint<int> point = merge_point(a, b, rows, start);
  int row = point.row;
  int i = point.a;
  int j = point.b;
  int end_a = a.offsets[row + 1];
  int end_b = b.offsets[row + 1];
  std::uint32_t from_a = 0;
  std::uint32_t from_b = 0;
  std::uint32_t ends = 0;
  for (std::uint32_t step = 1; row + i + j < end; step *= 2) {
    const I col_a = i < end_a ? a.indices[i] : whole_a.cols;
    const I col_b = j < end_b ? b.indices[j] : whole_a.cols;
    if (i == end_a && j == end_b) {
      ends |= step;
      ++row;
      end_a = a.offsets[row + 1];
      end_b = b.offsets[row + 1];
      continue;
    }
    from_a |= col_a <= col_b ? step : 0;
    from_b |= col_b <= col_a ? step : 0;
    i += col_a <= col_b;
    j += col_b <= col_a;
  }

  const std::uint32_t entries = kept == Kept::either ? from_a | from_b : from_a & from_b;
  steps[thread_in_grid()] = {static_cast<std::uint16_t>(from_a), static_cast<std::uint16_t>(from_b),
                             static_cast<std::uint16_t>(ends), static_cast<std::uint16_t>(entries)};
  const int count = Block::reduce(static_cast<int>(__popc(entries)), Plus{});
  if (Block::rank() == 0) counts[blockIdx.x] = count;
}

}  // namespace

template <Index I>
Merge<I> count_merge(Backend backend, Pattern<I> a, Pattern<I> b, Kept kept) {
  const Device device = backend.device;
  const std::int64_t length = std::int64_t{a.rows} + a.nnz + b.nnz;
  const std::int64_t tiles = ceil_div(length, merge_tile);
  Merge<I> merge{a, b, {tiles + 1, device}, {tiles + 1, device}, {tiles * merge_threads, device}};
  MergePoint<I>* const points = merge.points.data();
  std::int64_t* const starts = merge.starts.data();
  for_each(backend, tiles + 1, [=] __device__(std::int64_t tile) {
    points[tile] = merge_point(a, b, a.rows, lesser(tile * merge_tile, length));
    starts[tile] = 0;
  });
  launch(backend, count_merge_kernel<I>, {tiles, merge_threads}, a, b, kept, points,
         merge.steps.data(), starts);
  exclusive_scan(backend, starts, tiles + 1);
  merge.nnz = fetch(starts + tiles, device);
  return merge;
}

#define SPARSA_INSTANTIATE(I) template Merge<I> count_merge(Backend, Pattern<I>, Pattern<I>, Kept);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
