// How the kernels for rows with up to 512 products deal those out: each product gets a slot, and
// each of the row's 4 to 32 lanes holds `Items` slots. The rows of one FullTeam move in step.
#pragma once

#include <bit>
#include <cstdint>

#include "gpu/spgemm/bits.cuh"

namespace sparsa::gpu::product {

inline constexpr int sort_threads = 64;
inline constexpr int sort_teams = sort_threads / FullTeam::size();
inline constexpr std::uint32_t unused_key = UINT32_MAX;

/// A thread's place among the lanes that share its row.
struct Seat {
  int lane_bits;
  int lanes;
  int rows;  ///< In the FullTeam.
  int lane;
  int row;
  std::uint32_t own_lanes;
  std::uint32_t lanes_through_me;

  __device__ explicit Seat(int bits)
      : lane_bits(bits),
        lanes(1 << lane_bits),
        rows(FullTeam::size() >> lane_bits),
        lane(FullTeam::rank() & (lanes - 1)),
        row(FullTeam::rank() >> lane_bits),
        own_lanes(bits_through(lanes - 1) << (row * lanes)),
        lanes_through_me(own_lanes & bits_through(FullTeam::rank())) {}

  /// The rows' arrays are interleaved, so that no two lanes use one bank.
  __device__ int place(int index) const { return index * rows + row; }
};

/// The rows of B that a FullTeam's rows refer to, laid end to end over each row's slots.
template <int Items, Index I>
struct alignas(16) Segments {
  std::uint32_t starts[Items];  ///< Bit `lane` of word `item`: a segment starts in that slot.
  I source[Items * FullTeam::size()];  ///< Added to a slot, gives the position in B.
};

/// Lays out the segments of the entries [first, last) of A, tells `note(place, k)` where entry k
/// went, and returns the row's number of products.
template <int Items, Index I, class Note>
__device__ int lay_out(Pattern<I> a, Pattern<I> b, I first, I last, Seat seat,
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
    const std::uint32_t filled = FullTeam::ballot(length > 0) & seat.own_lanes;
    if (length > 0) {
      const int slot = products + slots.before;
      const int place = seat.place(count + __popc(filled & seat.lanes_through_me) - 1);
      segments.source[place] = source - slot;
      note(place, first + e);
      atomicOr(&segments.starts[slot >> seat.lane_bits],
               1U << (seat.row * seat.lanes + (slot & (seat.lanes - 1))));
    }
    products += slots.total;
    count += __popc(filled);
  }
  FullTeam::sync();
  return products;
}

/// Calls `visit(item, place, position)` for each of this lane's slots, with the place of its
/// segment and its position in B. Slots past the last product repeat that one, which saves a
/// branch.
template <int Items, Index I, class Visit>
__device__ void for_each_slot(const Segments<Items, I>& segments, Seat seat, int products,
                              Visit visit) {
  int segment = -1;
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int place = seat.place(segment + __popc(segments.starts[i] & seat.lanes_through_me));
    visit(i, place, segments.source[place] + lesser(i * seat.lanes + seat.lane, products - 1));
    segment += __popc(segments.starts[i] & seat.own_lanes);
  }
}

/// Returns the column from which the keys count.
template <int Items, Index I>
__device__ I make_keys(const I (&columns)[Items], I cols, Seat seat, int products,
                       std::uint32_t (&keys)[Items]) {
  I origin = 0;
  if (cols > sort_span) {
    origin = cols;
#pragma unroll
    for (const I column : columns) origin = lesser(origin, column);
    origin = FullTeam::reduce(origin, Min{}, seat.lanes);
  }
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    const int slot = i * seat.lanes + seat.lane;
    const auto offset = static_cast<std::uint32_t>(columns[i] - origin);
    keys[i] = slot < products ? (offset << key_slot_bits) + seat.place(slot) : unused_key;
  }
  return origin;
}

/// One sort class's part of a launch.
template <Index I>
struct SortShare {
  Tasks<I> rows;
  std::int64_t first_block;
  int lane_bits;
  int items;
  std::uint32_t* order;
};

/// The sort classes with a given number of items, or all of them, the largest first.
template <Index I>
struct SortLaunch {
  static constexpr int any_items = 0;

  SortShare<I> shares[sort_class_count] = {};
  int count = 0;
  std::int64_t blocks = 0;

  SortLaunch(const SortedRows<I>& rows, int items) {
    for (int c = sort_class_count - 1; c >= 0; --c) {
      const SortClass shape = sort_class(c);
      if (rows.of_class[c].count == 0 || (items != any_items && items != shape.items)) continue;
      shares[count++] = {rows.of_class[c], blocks, std::countr_zero<unsigned>(shape.lanes),
                         shape.items, rows.orders[c]};
      blocks += ceil_div(rows.of_class[c].count * shape.lanes, sort_threads);
    }
  }

  __device__ SortShare<I> of_block() const {
    int c = count - 1;
    while (shares[c].first_block > blockIdx.x) --c;
    return shares[c];
  }
};

/// Past the end of the list, lanes repeat its last row and store nothing.
template <Index I>
struct RowTask {
  bool exists;
  I row;
  I first;  ///< Its entries in A.
  I last;

  __device__ RowTask(Pattern<I> a, const SortShare<I>& share, Seat seat) {
    const Tasks<I> rows = share.rows;
    const std::int64_t task =
        (index_in_grid<FullTeam>() - share.first_block * sort_teams) * seat.rows + seat.row;
    exists = task < rows.count;
    row = rows[lesser(task, rows.count - 1)];
    first = a.offsets[row];
    last = a.offsets[row + 1];
  }
};

}  // namespace sparsa::gpu::product
