// Rows with at most 8 entries in A and 32 in C. The survey has merged them, and left for each entry
// of A a mask of the entries of C that it adds to. So a lane can take any entry of C and gather its
// products: sums stay in registers, and neighbouring lanes store neighbouring entries.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/team_expansion.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 128;

/// An entry of A, and the row of B that it refers to.
template <class V, Index I>
struct alignas(16) Way {
  V weight;
  I first;
  std::uint32_t places;
};

/// The rows of one team, by their segment.
template <class V, Index I>
struct Staging {
  Way<V, I> ways[merge_ways][FullTeam::size()];
  I targets[FullTeam::size()];
  TeamExpansion<I> entries;
};

template <int Ways, class V, Index I>
__device__ void gather_rows(const Filling<V, I>& job, const std::uint32_t* places,
                            Staging<V, I>& staged, I first, int ways, I target,
                            std::uint32_t length) {
  Way<V, I> mine[Ways] = {};
#pragma unroll
  for (int w = 0; w < Ways; ++w) {
    if (w < ways)
      mine[w] = {job.a.values[first + w], job.b.offsets[job.a.indices[first + w]],
                 places[first + w]};
  }
  const auto entries = staged.entries.assign(0, length);
  if (length > 0) {
#pragma unroll
    for (int w = 0; w < Ways; ++w) staged.ways[w][entries.own_segment] = mine[w];
    staged.targets[entries.own_segment] = target;
  }
  FullTeam::sync();

  entries.template for_each_chunk<1>([&](const auto& items) {
    const bool exists = items[0].exists;
    const int row = items[0].segment;
    const I entry = items[0].position;
    const std::uint32_t bit = 1U << entry;
    V weight[Ways];
    V factor[Ways];
    bool adds[Ways];
    I source = 0;
#pragma unroll
    for (int w = 0; w < Ways; ++w) {
      const Way<V, I> way = staged.ways[w][row];
      weight[w] = way.weight;
      adds[w] = (way.places & bit) != 0;
      if (adds[w]) source = way.first + __popc(way.places & (bit - 1));
      factor[w] = adds[w] ? job.b.values[source] : V{};
    }
    const I place = staged.targets[row] + entry;
    const I column = job.has_pattern ? 0 : job.b.indices[source];
    V sum{};
#pragma unroll
    for (int w = 0; w < Ways; ++w) {
      if (adds[w]) sum += weight[w] * factor[w];
    }
    if (exists) store_result(job.values + place, sum);
    if (exists && !job.has_pattern) store_result(job.indices + place, column);
    return true;
  });
}

template <class V, Index I>
__global__ void __launch_bounds__(threads)
    gather_kernel(Filling<V, I> job, const Route* routes, const std::uint32_t* places) {
  __shared__ Staging<V, I> staging[threads / FullTeam::size()];
  const std::int64_t row = lesser<std::int64_t>(thread_in_grid(), job.a.rows - 1);
  const I first = job.a.offsets[row];
  const I last = job.a.offsets[row + 1];
  const I target = job.offsets[row];
  const I next_target = job.offsets[row + 1];
  const bool is_mine = routes[row] == route::merge && row == thread_in_grid();
  const auto ways = static_cast<int>(is_mine ? last - first : 0);
  const auto length = static_cast<std::uint32_t>(is_mine ? next_target - target : 0);
  Staging<V, I>& staged = staging[FullTeam::index_in_block()];
  if (FullTeam::any(ways > merge_ways / 2)) {
    gather_rows<merge_ways>(job, places, staged, first, ways, target, length);
  } else {
    gather_rows<merge_ways / 2>(job, places, staged, first, ways, target, length);
  }
}

}  // namespace

template <class V, Index I>
void fill_merged_rows(Backend backend, const Filling<V, I>& job, const Route* routes,
                      const std::uint32_t* places) {
  launch(backend, gather_kernel<V, I>, {ceil_div(job.a.rows, threads), threads}, job, routes,
         places);
}

#define SPARSA_INSTANTIATE(T, I)                                                \
  template void fill_merged_rows(Backend, const FillingOf<T, I>&, const Route*, \
                                 const std::uint32_t*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
