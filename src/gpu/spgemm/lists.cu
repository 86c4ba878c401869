// Lists the tasks of each route. A block reserves room for all its tasks at once, so that global
// atomics are few and neighbouring rows stay together.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"
#include "gpu/spgemm/kernels.hpp"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 512;

template <Index I>
__global__ void __launch_bounds__(threads)
    list_kernel(Counting<I> job, const Route* piece_routes, std::int64_t pieces, RouteRange range,
                I* list) {
  __shared__ std::uint32_t tasks[route::end];
  __shared__ std::int64_t block_start[route::end];
  const int r = Block::rank();
  if (r < route::end) tasks[r] = 0;
  Block::sync();

  const bool is_piece = thread_in_grid() < pieces;
  const std::int64_t task = thread_in_grid() - (is_piece ? 0 : pieces);
  const Route mine =
      is_piece ? piece_routes[task] : (task < job.a.rows ? job.routes[task] : route::none);
  const bool is_listed = mine >= range.first && mine < range.last;
  const std::uint32_t place = is_listed ? atomicAdd(&tasks[mine], 1U) : 0;
  Block::sync();
  if (r < route::end && tasks[r] > 0) {
    block_start[r] = range.starts[r] + static_cast<std::int64_t>(
                                           atomicAdd(&job.counters->listed[r], Counter{tasks[r]}));
  }
  Block::sync();
  if (is_listed) list[block_start[mine] + place] = static_cast<I>(task);
}

}  // namespace

template <Index I>
void list_tasks(Backend backend, const Counting<I>& job, const Route* piece_routes,
                std::int64_t pieces, const RouteRange& range, I* list) {
  launch(backend, list_kernel<I>, {ceil_div(pieces + job.a.rows, threads), threads}, job,
         piece_routes, pieces, range, list);
}

#define SPARSA_INSTANTIATE(I)                                                       \
  template void list_tasks(Backend, const Counting<I>&, const Route*, std::int64_t, \
                           const RouteRange&, I*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
