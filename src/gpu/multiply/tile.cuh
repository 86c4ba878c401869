// What a thread block of a scheduled product has to do, and how it reads its share of A.
#pragma once

#include <cstdint>

#include "gpu/multiply/kernels.hpp"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

/// Rows whose entries fit in shared memory together.
template <Index I>
struct ShortRows {
  I first_row;
  I first_entry;
  int rows;
  int entries;
};

inline constexpr int whole_row = -1;

/// Entries of one row, which all the threads sum together.
template <Index I>
struct LongRow {
  I row;
  I begin;
  I end;
  int piece;  ///< Or `whole_row`.

  __device__ bool empty() const { return begin == end; }
};

template <Index I>
struct Share {
  ShortRows<I> short_rows;
  LongRow<I> long_row;
};

/// Piece p of a row starts at entry `p * piece_length`; its first piece also has what lies before.
template <Index I>
__device__ LongRow<I> piece_of(const Schedule<I>& schedule, const Pattern<I>& a, int piece) {
  const I row = schedule.piece_rows[piece];
  const I begin = a.offsets[row];
  const I end = a.offsets[row + 1];
  if (end - begin <= schedule.piece_length) return {};
  const std::int64_t cut = piece * schedule.piece_length;
  return {row, begin > cut - schedule.piece_length ? begin : static_cast<I>(cut),
          static_cast<I>(lesser(cut + schedule.piece_length, end)), piece};
}

/// The pieces come first, because they take longest.
template <Index I>
__device__ Share<I> share_of(const Schedule<I>& schedule, const Pattern<I>& a, int capacity,
                             std::uint32_t thread_block) {
  const int tile = static_cast<int>(thread_block) - schedule.pieces;
  if (tile < 0) return {{}, piece_of(schedule, a, static_cast<int>(thread_block))};
  const Cut<I> first = schedule.cuts[tile];
  Cut<I> last = schedule.cuts[tile + 1];
  LongRow<I> overflow{};
  if (last.entry - first.entry > capacity) {
    const I end = last.entry;
    last = {last.row - 1, a.offsets[last.row - 1]};
    if (end - last.entry <= schedule.piece_length)
      overflow = {last.row, last.entry, end, whole_row};
  }
  return {{first.row, first.entry, static_cast<int>(last.row - first.row),
           static_cast<int>(last.entry - first.entry)},
          overflow};
}

template <class V, Index I>
__device__ void store_long_row(const ScheduledProduct<V, I>& product, const LongRow<I>& row, int i,
                               std::int64_t column, V sum) {
  if (row.piece == whole_row) {
    product.store(std::int64_t{row.row} * product.a.shape.rows + i, column, sum);
  } else {
    product.piece_sum(row.piece, i, column) = sum;
  }
}

/// Copies the offsets of short rows, counted from their first entry, to shared memory.
template <Index I>
__device__ void load_starts(const Pattern<I>& a, const ShortRows<I>& tile, std::uint16_t* starts) {
  const I* const offsets = a.offsets + tile.first_row;
#pragma unroll 2
  for (int row = Block::rank(); row <= tile.rows; row += tile_threads) {
    starts[row] = static_cast<std::uint16_t>(offsets[row] - tile.first_entry);
  }
}

/// The threads read blocks as one flat stream of values. Those at the end that would not fill a
/// block stay idle, so each thread meets the same place (i, j) of every block that it reads.
struct StreamPlace {
  int slots;  ///< How many blocks the threads read side by side.
  int slot;
  int within;
  int i;
  int j;

  __device__ explicit StreamPlace(BlockShape shape) {
    const unsigned size = shape.rows * shape.cols;
    slots = static_cast<int>(tile_threads / size);
    slot = static_cast<int>(threadIdx.x / size);
    const unsigned place = threadIdx.x % size;
    const bool by_rows = shape.layout == Layout::row_major;
    within = static_cast<int>(place);
    i = static_cast<int>(by_rows ? place / shape.cols : place % shape.rows);
    j = static_cast<int>(by_rows ? place % shape.cols : place / shape.rows);
  }

  __device__ bool idle() const { return slot >= slots; }
  /// Which block of a batch the thread reads at a step.
  __device__ int block(int step) const { return slot + step * slots; }
};

/// One thread's values out of up to a tile's worth of blocks, with their scalar columns.
template <class V, Index I>
struct Batch {
  static constexpr int steps = values_per_thread<V>;

  V values[steps];
  I columns[steps];
  int blocks;

  /// All loads are issued before any is used.
  __device__ Batch(const BlockRows<V, I>& a, BlockShape shape, const StreamPlace& place, I first,
                   int count)
      : blocks(place.idle() ? 0 : count) {
    const int size = shape.rows * shape.cols;
    const I* const indices = a.indices + first + place.slot;
    if (a.order == nullptr) {
      const V* const stream = a.values + std::int64_t{first} * size + threadIdx.x;
      for_each(place, [&](int step) {
        columns[step] = indices[step * place.slots];
        values[step] = stream[step * place.slots * size];
      });
    } else {
      I stored_at[steps];
      const I* const order = a.order + first + place.slot;
      for_each(place, [&](int step) {
        stored_at[step] = order[step * place.slots];
        columns[step] = indices[step * place.slots];
      });
      for_each(place, [&](int step) {
        values[step] = a.values[std::int64_t{stored_at[step]} * size + place.within];
      });
    }
    for_each(place, [&](int step) {
      columns[step] = columns[step] * shape.cols + place.j;
      values[step] = a.meaning(values[step]);
    });
  }

  /// Calls `body(step)` for the steps at which the thread has a value.
  template <class Body>
  __device__ void for_each(const StreamPlace& place, Body body) const {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      if (place.block(step) < blocks) body(step);
    }
  }
};

}  // namespace sparsa::gpu
