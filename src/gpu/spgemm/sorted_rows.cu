// Rows with up to 512 products: 4 to 32 lanes write the products out, sort them by column in
// registers, and sum the runs of equal columns. A key holds the column and the product's slot, so
// the values stay where they are, and equal columns are summed in a fixed order. The rows of one
// FullTeam move in step.

#include <type_traits>

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/slots.cuh"
#include "gpu/spgemm/sorting_network.cuh"

namespace sparsa::gpu::product {
namespace {

/// Bit i says that the lane's sorted key i is the last of its column.
template <int Items>
__device__ std::uint32_t find_run_ends(const std::uint32_t (&keys)[Items], Seat seat) {
  const std::uint32_t next_lane = FullTeam::shuffle(keys[0], seat.lane + 1, seat.lanes);
  const std::uint32_t after_last = seat.lane + 1 < seat.lanes ? next_lane : unused_key;
  std::uint32_t ends = 0;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const std::uint32_t next = i + 1 < Items ? keys[(i + 1) % Items] : after_last;
    if ((keys[i] ^ next) >= (1U << key_slot_bits)) ends |= 1U << i;
  }
  return ends;
}

/// The sum of the `open` parts of the lanes before this one, back to the last that ends a run.
template <class V>
__device__ V carry_into(V open, bool ends_a_run, Seat seat) {
  const std::uint32_t barriers =
      FullTeam::ballot(ends_a_run || seat.lane == 0) & seat.lanes_through_me;
  const int reach = FullTeam::rank() - highest_bit(barriers);
  for (int distance = 1; FullTeam::any(distance <= reach); distance *= 2) {
    const V below = FullTeam::shuffle_up(open, distance);
    if (distance <= reach) open = below + open;
  }
  return FullTeam::shuffle_up(open, 1);
}

/// Lanes write results about `Items` apart. This spreads them over the banks.
__device__ int swizzle(int index) { return index ^ ((index >> 4) & 15); }

/// The outcome of the sort, as a plan keeps it: for each sorted key its slot, and whether it ends a
/// run.
template <int Items>
class KeptOrder {
 public:
  template <Index I>
  __device__ explicit KeptOrder(const SortShare<I>& share)
      : pairs_(share.order +
               (index_in_grid<FullTeam>() - share.first_block * sort_teams) * (Items / 2 * lanes) +
               FullTeam::rank()) {}

  __device__ void store(const std::uint32_t (&keys)[Items], std::uint32_t ends) const {
    const auto half = [&](int i) {
      return (keys[i] != unused_key ? keys[i] % end_flag : 0) + (ends >> i & 1U) * end_flag;
    };
#pragma unroll
    for (int i = 0; i < Items; i += 2) pairs_[i / 2 * lanes] = half(i) | half(i + 1) << 16;
  }

  /// The keys get no columns. Returns the ends.
  __device__ std::uint32_t load(std::uint32_t (&keys)[Items]) const {
    std::uint32_t ends = 0;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const std::uint32_t half = pairs_[i / 2 * lanes] >> (i % 2 * 16);
      keys[i] = half % end_flag;
      ends |= (half / end_flag % 2) << i;
    }
    return ends;
  }

 private:
  static constexpr int lanes = FullTeam::size();
  static constexpr std::uint32_t end_flag = 1U << key_slot_bits;

  std::uint32_t* pairs_;
};

enum class Task : std::uint8_t { sort_and_sum, sum_in_kept_order, sort_alone };

template <int Items, Task What, class V, Index I>
__global__ void __launch_bounds__(sort_threads)
    fill_kernel(Filling<V, I> job, SortLaunch<I> classes) {
  constexpr bool knows_order = What == Task::sum_in_kept_order;
  constexpr bool wants_values = What != Task::sort_alone;
  __shared__ Segments<Items, I> segments_of_team[sort_teams];
  __shared__ V values_of_team[sort_teams][Items * FullTeam::size()];
  Segments<Items, I>& segments = segments_of_team[FullTeam::index_in_block()];
  // Holds the entries of A, then the products, then the sums.
  V* const values = values_of_team[FullTeam::index_in_block()];
  const SortShare<I> share = classes.of_block();
  const Seat seat(share.lane_bits);
  const RowTask<I> task(job.a, share, seat);
  const I target = job.offsets[task.row];

  const bool wants_columns = !knows_order && !job.has_pattern;
  std::uint32_t keys[Items];
  std::uint32_t ends = knows_order ? KeptOrder<Items>(share).load(keys) : 0;

  const int products =
      lay_out<Items, I>(job.a, job.b, task.first, task.last, seat, segments, [&](int place, I k) {
        if (wants_values) values[place] = job.a.values[k];
      });
  V item[Items];
  I origin = 0;
  const auto multiply = [&](int i, int place, I position) {
    if (wants_values) item[i] = values[place] * job.b.values[position];
  };
  if constexpr (knows_order) {
    for_each_slot<Items, I>(segments, seat, products, multiply);
  } else {
    I column[Items];
    for_each_slot<Items, I>(segments, seat, products, [&](int i, int place, I position) {
      column[i] = job.b.indices[position];
      multiply(i, place, position);
    });
    origin = make_keys(column, job.b.cols, seat, products, keys);
  }
  if constexpr (wants_values) {
    FullTeam::sync();
#pragma unroll
    for (int i = 0; i < Items; ++i) values[seat.place(i * seat.lanes + seat.lane)] = item[i];
    FullTeam::sync();
  }

  if constexpr (!knows_order) {
    SortingNetwork<Items>::sort(keys, seat.lanes);
    ends = find_run_ends(keys, seat);
    if (share.order != nullptr) KeptOrder<Items>(share).store(keys, ends);
  }
  // What the unused slots add comes after the last run's end.
#pragma unroll
  for (int i = 0; i < Items; ++i)
    item[i] = wants_values && keys[i] != unused_key ? values[keys[i] % (1U << key_slot_bits)] : V{};
  const Scan<int> results = FullTeam::scan(__popc(ends), seat.lanes);
  FullTeam::sync();

  I* const columns = segments.source;
  const int row_slots = seat.lanes * Items;
  const int first_result = seat.row * row_slots + results.before;
  int result = first_result;
  V sum{};
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    sum += item[i];
    if ((ends >> i & 1U) != 0) {
      if (wants_columns)
        columns[swizzle(result)] = origin + static_cast<I>(keys[i] >> key_slot_bits);
      if (wants_values) values[swizzle(result)] = sum;
      ++result;
      sum = V{};
    }
  }
  if constexpr (wants_values) {
    const V carry = carry_into(sum, ends != 0, seat);
    if (ends != 0 && seat.lane > 0) values[swizzle(first_result)] += carry;
  }
  FullTeam::sync();

  for (int r = 0; r < seat.rows; ++r) {
    const I row_target = FullTeam::shuffle(target, r * seat.lanes);
    const int length = FullTeam::shuffle(task.exists ? results.total : 0, r * seat.lanes);
    V* const row_values = job.values + row_target;
    I* const row_columns = job.indices + row_target;
#pragma unroll 2
    for (int j = FullTeam::rank(); j < length; j += FullTeam::size()) {
      const int from = swizzle(r * row_slots + j);
      if (wants_values) store_result(row_values + j, values[from]);
      if (wants_columns) store_result(row_columns + j, columns[from]);
    }
  }
}

}  // namespace

template <class V, Index I>
void fill_sorted_rows(Fork& fork, const Filling<V, I>& job, const SortedRows<I>& rows) {
  const auto launch_classes = [&]<int Items>(std::integral_constant<int, Items>) {
    const SortLaunch<I> classes(rows, Items);
    if (classes.blocks == 0) return;
    auto kernel = job.has_pattern && classes.shares[0].order != nullptr
                      ? fill_kernel<Items, Task::sum_in_kept_order, V, I>
                      : fill_kernel<Items, Task::sort_and_sum, V, I>;
    // A pattern alone is only ever asked for with floats.
    if constexpr (std::same_as<V, float>) {
      if (!job.wants_values) kernel = fill_kernel<Items, Task::sort_alone, V, I>;
    }
    launch({fork.branch()}, kernel, {classes.blocks, sort_threads}, job, classes);
  };
  launch_classes(std::integral_constant<int, 16>{});
  launch_classes(std::integral_constant<int, 12>{});
  launch_classes(std::integral_constant<int, 8>{});
}

#define SPARSA_INSTANTIATE(T, I) \
  template void fill_sorted_rows(Fork&, const FillingOf<T, I>&, const SortedRows<I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
