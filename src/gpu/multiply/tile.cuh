// What a thread block of a scheduled product has to do, and how it reads its share of A.
#pragma once

#include <cstdint>

#include "gpu/multiply/kernels.hpp"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

template <int Count, class Body>
__device__ void unrolled(Body body) {
#pragma unroll
  for (int k = 0; k < Count; ++k) body(k);
}

/// Rows whose entries fit in shared memory together.
template <Index I>
struct ShortRows {
  I first_row;
  I first_entry;
  int rows;
  int entries;
};

template <Index I>
struct Share {
  ShortRows<I> short_rows;
  LongRow<I> long_row;
};

/// The pieces come first, because they take longest.
template <class V, Index I>
__device__ Share<I> share_of(const ScheduledProduct<V, I>& product, BlockShape shape,
                             std::uint32_t thread_block) {
  const Schedule<I>& schedule = product.schedule;
  const int tile = static_cast<int>(thread_block) - schedule.piece_count;
  if (tile < 0) return {{}, schedule.pieces[thread_block]};
  const Cut<I> first = schedule.cuts[tile];
  Cut<I> last = schedule.cuts[tile + 1];
  LongRow<I> overflow{};
  if (last.entry - first.entry > tile_capacity<V>(shape)) {
    const I end = last.entry;
    last = {last.row - 1, product.a.offsets[last.row - 1]};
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
  constexpr int in_flight = 3;
#pragma unroll 1
  for (int first = Block::rank(); first <= tile.rows; first += in_flight * tile_threads) {
    I loaded[in_flight];
    const auto row = [&](int step) { return lesser(first + step * tile_threads, tile.rows); };
    unrolled<in_flight>([&](int step) { loaded[step] = offsets[row(step)]; });
    unrolled<in_flight>([&](int step) {
      if (first + step * tile_threads > tile.rows) return;
      starts[row(step)] = static_cast<std::uint16_t>(loaded[step] - tile.first_entry);
    });
  }
}

/// What lies `row` rows of X below `top`, in one instruction.
template <class Element, class V, Index I>
__device__ const Element& rows_below(const V* top, I row, const Product<V, I>& product) {
  const auto step = static_cast<std::int32_t>(product.x.row_stride * sizeof(V));
  return *reinterpret_cast<const Element*>(reinterpret_cast<const char*>(top) +
                                           std::int64_t{row} * step);
}

/// The threads read blocks as one flat stream of values. Those at the end that would not fill a
/// block stay idle, so each thread meets the same place (i, j) of every block that it reads.
struct StreamPlace {
  int slots;  ///< How many blocks the threads read side by side.
  bool idle;
  int slot;
  int within;
  int i;
  int j;

  __device__ explicit StreamPlace(BlockShape shape) {
    const unsigned size = shape.rows * shape.cols;
    slots = static_cast<int>(tile_threads / size);
    slot = static_cast<int>(threadIdx.x / size);
    idle = tile_threads % size != 0 && slot >= slots;
    const unsigned place = threadIdx.x % size;
    const bool by_rows = shape.layout == Layout::row_major;
    within = static_cast<int>(place);
    i = static_cast<int>(by_rows ? place / shape.cols : place % shape.rows);
    j = static_cast<int>(by_rows ? place % shape.cols : place / shape.rows);
  }

  /// Which block of a batch the thread reads at a step.
  __device__ int block(int step) const { return slot + step * slots; }
};

/// One thread's values out of up to a tile's worth of blocks, with their scalar columns.
template <class V, Index I>
struct Batch {
  static constexpr int steps = values_per_thread<V>;

  V values[steps];
  I columns[steps];
  int blocks_left;  ///< From the thread's first block on.

  /// All loads are issued before any is used. Steps past the end get a valid column all the same.
  __device__ Batch(const BlockRows<V, I>& a, BlockShape shape, const StreamPlace& place, I first,
                   int count)
      : blocks_left(place.idle ? 0 : count - place.slot) {
    const int size = shape.rows * shape.cols;
    const auto load = [&](int step, const auto* stream, int stride) {
      const int offset = step * place.slots * stride;
      return step * place.slots < blocks_left ? stream[offset] : 0;
    };
    const I* const indices = a.indices + first + place.slot;
    if (a.order == nullptr) {
      const V* const stream = a.values + std::int64_t{first} * size + threadIdx.x;
      unrolled<steps>([&](int step) { columns[step] = load(step, indices, 1); });
      unrolled<steps>([&](int step) { values[step] = load(step, stream, size); });
    } else {
      I stored_at[steps];
      const I* const order = a.order + first + place.slot;
      unrolled<steps>([&](int step) { stored_at[step] = load(step, order, 1); });
      unrolled<steps>([&](int step) { columns[step] = load(step, indices, 1); });
      unrolled<steps>([&](int step) {
        values[step] = a.values[std::int64_t{stored_at[step]} * size + place.within];
      });
    }
    unrolled<steps>([&](int step) {
      columns[step] = columns[step] * shape.cols + place.j;
      values[step] = a.meaning(values[step]);
    });
  }

  /// Calls `body(step)` for the steps at which the thread has a value.
  template <class Body>
  __device__ void for_each(const StreamPlace& place, Body body) const {
    unrolled<steps>([&](int step) {
      if (step * place.slots < blocks_left) body(step);
    });
  }
};

}  // namespace sparsa::gpu
