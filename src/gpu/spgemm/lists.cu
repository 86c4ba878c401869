// The bookkeeping between passes: totals for the host, and each route's list of tasks. Blocks
// gather their share in shared memory, so that global atomics are few.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/mask_layout.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 512;

template <Index I>
__global__ void __launch_bounds__(threads)
    list_kernel(const Route* routes, std::int64_t count, Route first, Route last, ListStarts starts,
                Tally* tally, I* list) {
  __shared__ std::uint32_t tasks[route::end];
  __shared__ std::int64_t block_start[route::end];
  const int r = Block::rank();
  if (r < route::end) tasks[r] = 0;
  Block::sync();

  const std::int64_t task = thread_in_grid();
  const Route mine = task < count ? routes[task] : route::none;
  const bool is_listed = mine >= first && mine < last;
  const std::uint32_t place = is_listed ? atomicAdd(&tasks[mine], 1U) : 0;
  Block::sync();
  if (r < route::end && tasks[r] > 0) {
    block_start[r] =
        starts.of[r] + static_cast<std::int64_t>(atomicAdd(&tally->listed[r], Counter{tasks[r]}));
  }
  Block::sync();
  if (is_listed) list[block_start[mine] + place] = static_cast<I>(task);
}

template <Index I>
__global__ void __launch_bounds__(threads) tally_kernel(Counting<I> job, const Group* groups) {
  __shared__ std::uint32_t tasks[route::end];
  __shared__ std::uint32_t shared_bytes[route::end];
  const int r = Block::rank();
  if (r < route::end) tasks[r] = shared_bytes[r] = 0;
  Block::sync();

  const std::int64_t row = thread_in_grid();
  const I length = row < job.a.rows ? job.lengths[row] : 0;
  const Route mine = row < job.a.rows ? job.routes[row] : route::none;
  if (mine >= route::mask) {
    atomicAdd(&tasks[mine], 1U);
    atomicMax(&shared_bytes[mine], MaskLayout(groups[row], length, job.value_bytes).staging_at);
  }
  const Counter entries = Block::reduce(static_cast<Counter>(length), Plus{});
  if (r == 0) atomicAdd(&job.tally->entries, entries);
  if (r < route::end && tasks[r] > 0) {
    atomicAdd(&job.tally->tasks[r], Counter{tasks[r]});
    atomicMax(&job.tally->shared_bytes[r], shared_bytes[r]);
  }
}

}  // namespace

template <Index I>
void list_tasks(Backend backend, const Route* routes, std::int64_t count, Route first, Route last,
                const ListStarts& starts, Tally* tally, I* list) {
  launch(backend, list_kernel<I>, {ceil_div(count, threads), threads}, routes, count, first, last,
         starts, tally, list);
}

template <Index I>
void tally_rows(Backend backend, const Counting<I>& job, const Group* groups) {
  launch(backend, tally_kernel<I>, {ceil_div(job.a.rows, threads), threads}, job, groups);
}

#define SPARSA_INSTANTIATE(I)                                                                    \
  template void list_tasks(Backend, const Route*, std::int64_t, Route, Route, const ListStarts&, \
                           Tally*, I*);                                                          \
  template void tally_rows(Backend, const Counting<I>&, const Group*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
