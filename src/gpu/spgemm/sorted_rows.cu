// Rows with up to 512 products: 4 to 32 lanes write the products out, sort them by column in
// registers, and sum the runs of equal columns. A key holds the column and the product's slot, so
// the values stay where they are, and equal columns are summed in a fixed order. The rows of one
// FullTeam move in step.

#include <type_traits>

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/sorting_network.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 64;
constexpr int teams = threads / FullTeam::size();
constexpr std::uint32_t unused_key = UINT32_MAX;

/// A thread's place among the lanes that share its row.
struct Seat {
  int lanes;
  int rows;  ///< In the FullTeam.
  int lane;
  int row;

  __device__ explicit Seat(int lane_bits)
      : lanes(1 << lane_bits),
        rows(FullTeam::size() >> lane_bits),
        lane(FullTeam::rank() & (lanes - 1)),
        row(FullTeam::rank() >> lane_bits) {}

  /// The votes of this row's lanes, out of those of the FullTeam.
  __device__ std::uint32_t own(std::uint32_t votes) const {
    return (votes >> (row * lanes)) & (UINT32_MAX >> (32 - lanes));
  }
  __device__ std::uint32_t through_me() const { return UINT32_MAX >> (31 - lane); }

  /// The rows' arrays are interleaved, so that no two lanes use one bank.
  __device__ int place(int index) const { return index * rows + row; }
};

/// The rows of B that a FullTeam's rows refer to, laid end to end over each row's slots.
template <int Items, Index I>
struct Segments {
  std::uint32_t starts[Items];  ///< Bit `lane` of word `item`: a segment starts in that slot.
  I source[Items * FullTeam::size()];  ///< Added to a slot, gives the position in B.
};

/// Lays out the segments of the entries [first, last) of A, tells `note(place, k)` where entry k
/// went, and returns the row's number of products.
template <int Items, Index I, class Note>
__device__ int lay_out(Pattern<I> a, Pattern<I> b, I first, I last, Seat seat, int lane_bits,
                       Segments<Items, I>& segments, Note note) {
  if (FullTeam::rank() < Items) segments.starts[FullTeam::rank()] = 0;
  FullTeam::sync();
  const int entries = static_cast<int>(last - first);
  int products = 0;
  int count = 0;
  for (int e = seat.lane; FullTeam::any(e < entries); e += seat.lanes) {
    I source = 0;
    int length = 0;
    if (e < entries) {
      const I row = a.indices[first + e];
      source = b.offsets[row];
      length = static_cast<int>(b.offsets[row + 1] - source);
    }
    const Scan<int> slots = FullTeam::scan(length, seat.lanes);
    const std::uint32_t filled = seat.own(FullTeam::ballot(length > 0));
    if (length > 0) {
      const int slot = products + slots.before;
      const int place = seat.place(count + __popc(filled & seat.through_me()) - 1);
      segments.source[place] = source - slot;
      note(place, first + e);
      atomicOr(&segments.starts[slot >> lane_bits],
               1U << (seat.row * seat.lanes + (slot & (seat.lanes - 1))));
    }
    products += slots.total;
    count += __popc(filled);
  }
  FullTeam::sync();
  return products;
}

/// Makes the key of each of this lane's slots, and calls `visit(item, place, position)` for those
/// in use, with the place of their segment and their position in B. Returns the column that keys
/// count from.
template <int Items, Index I, class Visit>
__device__ I make_keys(Pattern<I> b, const Segments<Items, I>& segments, Seat seat, int products,
                       std::uint32_t (&keys)[Items], Visit visit) {
  I column[Items];
  int segments_before = 0;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int slot = i * seat.lanes + seat.lane;
    const std::uint32_t starts = seat.own(segments.starts[i]);
    column[i] = b.cols;
    if (slot < products) {
      const int place = seat.place(segments_before + __popc(starts & seat.through_me()) - 1);
      const I position = segments.source[place] + slot;
      column[i] = b.indices[position];
      visit(i, place, position);
    }
    segments_before += __popc(starts);
  }

  I origin = 0;
  if (b.cols > sort_span) {
    origin = b.cols;
#pragma unroll
    for (int i = 0; i < Items; ++i) origin = lesser(origin, column[i]);
    origin = FullTeam::reduce(origin, Min{}, seat.lanes);
  }
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int slot = i * seat.lanes + seat.lane;
    const auto offset = static_cast<std::uint32_t>(column[i] - origin);
    keys[i] = slot < products ? offset << key_slot_bits | seat.place(slot) : unused_key;
  }
  return origin;
}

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

template <Index I>
struct RowTask {
  I row;
  I first;  ///< Its entries in A. There are none past the end of the list.
  I last;

  __device__ RowTask(Pattern<I> a, Tasks<I> rows, Seat seat) {
    const std::int64_t task = index_in_grid<FullTeam>() * seat.rows + seat.row;
    row = rows[lesser(task, rows.count - 1)];
    first = a.offsets[row];
    last = task < rows.count ? a.offsets[row + 1] : first;
  }
};

template <int Items, Index I>
__global__ void __launch_bounds__(threads)
    count_kernel(Counting<I> job, Tasks<I> rows, int lane_bits) {
  __shared__ Segments<Items, I> of_team[teams];
  Segments<Items, I>& segments = of_team[FullTeam::index_in_block()];
  const Seat seat(lane_bits);
  const RowTask<I> task(job.a, rows, seat);
  const int products =
      lay_out(job.a, job.b, task.first, task.last, seat, lane_bits, segments, [](int, I) {});
  std::uint32_t keys[Items];
  make_keys(job.b, segments, seat, products, keys, [](int, int, I) {});
  SortingNetwork<Items>::sort(keys, seat.lanes);
  const int length = FullTeam::reduce(__popc(find_run_ends(keys, seat)), Plus{}, seat.lanes);
  if (seat.lane == 0 && products > 0) job.lengths[task.row] = length;
}

/// The sum of the `open` parts of the lanes before this one, back to the last that ends a run.
template <class V>
__device__ V carry_into(V open, bool ends_a_run, Seat seat) {
  const std::uint32_t barriers = (seat.own(FullTeam::ballot(ends_a_run)) | 1U) & seat.through_me();
  const int reach = seat.lane - (31 - __clz(static_cast<int>(barriers)));
  for (int distance = 1; FullTeam::any(distance <= reach); distance *= 2) {
    const V below = FullTeam::shuffle_up(open, distance);
    if (distance <= reach) open = below + open;
  }
  return FullTeam::shuffle_up(open, 1);
}

/// Lanes write results about `Items` apart. This spreads them over the banks.
__device__ int swizzle(int index) { return index ^ ((index >> 4) & 15); }

template <int Items, class V, Index I>
__global__ void __launch_bounds__(threads)
    fill_kernel(Filling<V, I> job, Tasks<I> rows, int lane_bits) {
  __shared__ Segments<Items, I> segments_of_team[teams];
  __shared__ V values_of_team[teams][Items * FullTeam::size()];
  Segments<Items, I>& segments = segments_of_team[FullTeam::index_in_block()];
  // Holds the entries of A, then the products, then the sums.
  V* const values = values_of_team[FullTeam::index_in_block()];
  const Seat seat(lane_bits);
  const RowTask<I> task(job.a, rows, seat);
  const I target = job.offsets[task.row];

  const int products =
      lay_out<Items, I>(job.a, job.b, task.first, task.last, seat, lane_bits, segments,
                        [&](int place, I k) { values[place] = job.a.values[k]; });
  std::uint32_t keys[Items];
  V item[Items] = {};
  const I origin = make_keys<Items, I>(
      job.b, segments, seat, products, keys,
      [&](int i, int place, I position) { item[i] = values[place] * job.b.values[position]; });
  FullTeam::sync();
#pragma unroll
  for (int i = 0; i < Items; ++i) values[seat.place(i * seat.lanes + seat.lane)] = item[i];
  FullTeam::sync();

  SortingNetwork<Items>::sort(keys, seat.lanes);
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    item[i] = keys[i] != unused_key ? values[keys[i] % (1U << key_slot_bits)] : V{};
  }
  const std::uint32_t ends = find_run_ends(keys, seat);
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
      columns[swizzle(result)] = origin + static_cast<I>(keys[i] >> key_slot_bits);
      values[swizzle(result++)] = sum;
      sum = V{};
    }
  }
  const V carry = carry_into(sum, ends != 0, seat);
  if (ends != 0 && seat.lane > 0) values[swizzle(first_result)] += carry;
  FullTeam::sync();

  for (int r = 0; r < seat.rows; ++r) {
    const I row_target = FullTeam::shuffle(target, r * seat.lanes);
    const int length = FullTeam::shuffle(results.total, r * seat.lanes);
#pragma unroll 2
    for (int j = FullTeam::rank(); j < length; j += FullTeam::size()) {
      job.values[row_target + j] = values[swizzle(r * row_slots + j)];
      if (!job.has_pattern) job.indices[row_target + j] = columns[swizzle(r * row_slots + j)];
    }
  }
}

/// Launches `kernel_for(items)`, where `items` is the class's number as a constant.
template <class Job, Index I, class KernelFor>
void launch_class(Backend backend, const Job& job, Tasks<I> rows, SortClass shape,
                  KernelFor kernel_for) {
  const auto kernel = shape.items == 8    ? kernel_for(std::integral_constant<int, 8>{})
                      : shape.items == 12 ? kernel_for(std::integral_constant<int, 12>{})
                                          : kernel_for(std::integral_constant<int, 16>{});
  launch(backend, kernel, {ceil_div(rows.count * shape.lanes, threads), threads}, job, rows,
         std::countr_zero(static_cast<unsigned>(shape.lanes)));
}

}  // namespace

template <Index I>
void count_sorted_rows(Backend backend, const Counting<I>& job, Tasks<I> rows, SortClass shape) {
  launch_class(backend, job, rows, shape,
               [](auto items) { return count_kernel<decltype(items)::value, I>; });
}

template <class V, Index I>
void fill_sorted_rows(Backend backend, const Filling<V, I>& job, Tasks<I> rows, SortClass shape) {
  launch_class(backend, job, rows, shape,
               [](auto items) { return fill_kernel<decltype(items)::value, V, I>; });
}

#define SPARSA_INSTANTIATE_COUNT(I) \
  template void count_sorted_rows(Backend, const Counting<I>&, Tasks<I>, SortClass);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_COUNT)

#define SPARSA_INSTANTIATE_FILL(T, I) \
  template void fill_sorted_rows(Backend, const FillingOf<T, I>&, Tasks<I>, SortClass);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_FILL)

}  // namespace sparsa::gpu::product
