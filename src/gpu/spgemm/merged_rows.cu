// Rows with at most 8 entries in A and a few dozen products: one thread merges the rows of B.
// Results pass through shared memory, so that neighbouring lanes store neighbouring entries.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/merge.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 128;
constexpr int burst = 8;  // The entries that each thread makes between two rounds of stores.

template <class V, Index I>
struct Staging {
  static constexpr int padded_lanes = FullTeam::size() + 2;  // Spreads a row over the banks.

  V values[burst][padded_lanes];
  I columns[burst][padded_lanes];
};

/// Stores the first `count` staged entries of each thread at that thread's `target`.
template <class V, Index I>
__device__ void store_burst(const Filling<V, I>& job, const Staging<V, I>& staged, I target,
                            int count) {
  const int entry = FullTeam::rank() % burst;
#pragma unroll
  for (int first = 0; first < FullTeam::size(); first += FullTeam::size() / burst) {
    const int owner = first + FullTeam::rank() / burst;
    const I owner_target = FullTeam::shuffle(target, owner);
    if (entry < FullTeam::shuffle(count, owner)) {
      job.values[owner_target + entry] = staged.values[entry][owner];
      if (!job.has_pattern) job.indices[owner_target + entry] = staged.columns[entry][owner];
    }
  }
}

template <int Ways, class V, Index I>
__device__ void merge_row(const Filling<V, I>& job, Staging<V, I>& staged, I first, int ways,
                          I target) {
  Merge<Ways, I> merge(job.a.indices + first, ways, job.b);
  V weight[Ways];
#pragma unroll
  for (int w = 0; w < Ways; ++w) weight[w] = w < ways ? job.a.values[first + w] : V{};
  merge.start();

  I column = merge.column();
  while (FullTeam::any(column != merge.exhausted)) {
    int count = 0;
    for (; count < burst && column != merge.exhausted; ++count, column = merge.column()) {
      // All loads are issued before the first is needed.
      bool adds[Ways];
      V factor[Ways];
#pragma unroll
      for (int w = 0; w < Ways; ++w) {
        adds[w] = merge.is_at(w, column);
        factor[w] = adds[w] ? job.b.values[merge.cursor(w)] : V{};
      }
      merge.consume(column);
      V sum{};
#pragma unroll
      for (int w = 0; w < Ways; ++w) {
        if (adds[w]) sum += weight[w] * factor[w];
      }
      staged.columns[count][FullTeam::rank()] = column;
      staged.values[count][FullTeam::rank()] = sum;
    }
    FullTeam::sync();
    store_burst(job, staged, target, count);
    target += count;
    FullTeam::sync();
  }
}

template <class V, Index I>
__global__ void __launch_bounds__(threads) merge_kernel(Filling<V, I> job, const Route* routes) {
  __shared__ Staging<V, I> staging[threads / FullTeam::size()];
  const std::int64_t row = lesser<std::int64_t>(thread_in_grid(), job.a.rows - 1);
  const bool is_mine = row == thread_in_grid() && routes[row] == route::merge;
  const I first = job.a.offsets[row];
  const int ways = is_mine ? static_cast<int>(job.a.offsets[row + 1] - first) : 0;
  Staging<V, I>& staged = staging[FullTeam::index_in_block()];
  if (FullTeam::any(ways > merge_ways / 2)) {
    merge_row<merge_ways>(job, staged, first, ways, job.offsets[row]);
  } else {
    merge_row<merge_ways / 2>(job, staged, first, ways, job.offsets[row]);
  }
}

}  // namespace

template <class V, Index I>
void fill_merged_rows(Backend backend, const Filling<V, I>& job, const Route* routes) {
  launch(backend, merge_kernel<V, I>, {ceil_div(job.a.rows, threads), threads}, job, routes);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void fill_merged_rows(Backend, const FillingOf<T, I>&, const Route*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
