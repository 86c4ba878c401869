// Counts rows with up to 512 products. That needs no order, so instead of being sorted the keys are
// all thrown into a hash table at once, where one of those that collide stays. That settles every
// key with its column. The few that lost to another column try again with another hash.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/slots.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int table_bits_per_lane = 5;

/// The table takes the segments' place once the keys are made.
template <Index I>
union Scratch {
  Segments<8, I> segments_8;
  Segments<12, I> segments_12;
  Segments<16, I> segments_16;
  std::uint32_t table[FullTeam::size() << table_bits_per_lane];
};

template <int Items, Index I>
__device__ void count_rows(const Counting<I>& job, const SortShare<I>& share,
                           Segments<Items, I>& segments, std::uint32_t* team_table) {
  const Seat seat(share.lane_bits);
  const RowTask<I> task(job.a, share, seat);
  const int products = lay_out(job.a, job.b, task.first, task.last, seat, segments, [](int, I) {});
  I columns[Items];
  for_each_slot<Items, I>(segments, seat, products,
                          [&](int i, int, I position) { columns[i] = job.b.indices[position]; });
  std::uint32_t keys[Items];
  make_keys(columns, job.b.cols, seat, products, keys);

  const int table_bits = table_bits_per_lane + seat.lane_bits;
  std::uint32_t* const table = team_table + (seat.row << table_bits);
  std::uint32_t length = 0;
  bool any_left = true;
  for (std::uint32_t multiplier = golden_ratio; FullTeam::any(any_left); multiplier += 0x6C8E9CF6) {
    std::uint32_t* place[Items];
    FullTeam::sync();
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      place[i] = table + (((keys[i] >> key_slot_bits) * multiplier) >> (32 - table_bits));
      if (keys[i] != unused_key) atomicExch(place[i], keys[i]);
    }
    FullTeam::sync();
    std::uint32_t all_keys = unused_key;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const std::uint32_t difference = keys[i] != unused_key ? *place[i] ^ keys[i] : 1;
      length += difference == 0 ? 1 : 0;
      if (difference < (1U << key_slot_bits)) keys[i] = unused_key;
      all_keys &= keys[i];
    }
    any_left = all_keys != unused_key;
  }
  length = FullTeam::reduce(length, Plus{}, seat.lanes);
  if (seat.lane == 0 && task.exists) job.lengths[task.row] = static_cast<I>(length);
}

template <Index I>
__global__ void __launch_bounds__(sort_threads)
    count_kernel(Counting<I> job, SortLaunch<I> classes) {
  __shared__ Scratch<I> of_team[sort_teams];
  Scratch<I>& scratch = of_team[FullTeam::index_in_block()];
  const SortShare<I> share = classes.of_block();
  if (share.items == 8) count_rows(job, share, scratch.segments_8, scratch.table);
  if (share.items == 12) count_rows(job, share, scratch.segments_12, scratch.table);
  if (share.items == 16) count_rows(job, share, scratch.segments_16, scratch.table);
}

}  // namespace

template <Index I>
void count_sorted_rows(Backend backend, const Counting<I>& job, const SortedRows<I>& rows) {
  const SortLaunch<I> classes(rows, SortLaunch<I>::any_items);
  launch(backend, count_kernel<I>, {classes.blocks, sort_threads}, job, classes);
}

#define SPARSA_INSTANTIATE(I) \
  template void count_sorted_rows(Backend, const Counting<I>&, const SortedRows<I>&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
