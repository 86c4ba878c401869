// What a thread block of a scheduled product has to do, and how it reads its share of A.
#pragma once

#include <cstdint>

#include "gpu/multiply/kernels.hpp"
#include "gpu/multiply/pack.cuh"
#include "gpu/primitives/search.cuh"
#include "gpu/runtime/load_once.cuh"

namespace sparsa::gpu {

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

/// Where a tile starts and ends. For all the threads of the block.
template <Index I>
__device__ const Cut<I>* find_cuts(const Pattern<I>& a, int tile, int tile_weight) {
  __shared__ Cut<I> cuts[2];
  if (const int end = FullTeam::index_in_block(); end < 2) {
    const int weight = (tile + end) * tile_weight;
    const I row = count_before(a.rows, [&](I other) { return a.offsets[other] < weight - other; });
    if (FullTeam::rank() == 0) cuts[end] = {row, a.offsets[row]};
  }
  Block::sync();
  return cuts;
}

/// The pieces come first, because they take longest.
template <class V, Index I>
__device__ Share<I> share_of(const ScheduledProduct<V, I>& product, int capacity,
                             std::uint32_t thread_block) {
  const Schedule<I>& schedule = product.schedule;
  const int tile = static_cast<int>(thread_block) - schedule.piece_count;
  if (tile < 0) return {{}, schedule.pieces[thread_block]};
  Cut<I> first{};
  Cut<I> last{};
  if (schedule.cuts != nullptr) {
    first = schedule.cuts[tile];
    last = schedule.cuts[tile + 1];
  } else {
    const Cut<I>* const found = find_cuts<I>(product.a, tile, schedule.tile_weight);
    first = found[0];
    last = found[1];
  }
  LongRow<I> overflow{};
  if (last.entry - first.entry > capacity) {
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

/// For all the threads of a block, once they have stored the sums of a long row for one slab of
/// columns. If it is the last piece of its row to finish, they add up the pieces.
template <class V, Index I>
__device__ void collect_pieces(const ScheduledProduct<V, I>& product, const LongRow<I>& row,
                               std::uint32_t slab, std::int64_t first_column, int columns) {
  if (row.piece == whole_row) return;
  const I length = product.schedule.piece_length;
  const I first_cut = ceil_div(product.a.offsets[row.row], length);
  const int first = row.piece - static_cast<int>((row.end - 1) / length - first_cut);
  const int count = static_cast<int>((product.a.offsets[row.row + 1] - 1) / length - first_cut) + 1;
  int* const finished =
      product.finished_pieces + (std::int64_t{slab} * product.schedule.piece_count + first);
  __threadfence();
  Block::sync();
  if (!Block::any(Block::rank() == 0 && atomicAdd(finished, 1) == count - 1)) return;
  __threadfence();
  if (Block::rank() == 0) *finished = 0;

  const int rows = product.a.shape.rows;
#pragma unroll 1
  for (int k = FullTeam::index_in_block(); k < rows * columns;
       k += tile_threads / FullTeam::size()) {
    const std::int64_t column = first_column + k % columns;
    V sum(0);
#pragma unroll 1
    for (int piece = FullTeam::rank(); piece < count; piece += FullTeam::size())
      sum += product.piece_sum(first + piece, k / columns, column);
    sum = FullTeam::reduce(sum, Plus{});
    if (FullTeam::rank() == 0)
      product.store(std::int64_t{row.row} * rows + k / columns, column, sum);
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

/// The threads read blocks as one flat stream, each a *run* of values from one scalar row. Those at
/// the end that would not fill a block stay idle, so each thread meets the same place (i, j) of
/// every block that it reads.
struct StreamPlace {
  int slots;  ///< How many blocks the threads read side by side.
  bool idle;
  int slot;
  int within;
  int i;
  int j;

  __device__ explicit StreamPlace(BlockShape shape, int run = 1) {
    const unsigned across = shape.cols / run;
    const unsigned size = shape.rows * across;
    slots = static_cast<int>(tile_threads / size);
    slot = static_cast<int>(threadIdx.x / size);
    idle = tile_threads % size != 0 && slot >= slots;
    const unsigned place = threadIdx.x % size;
    const bool by_rows = shape.layout == Layout::row_major;
    i = static_cast<int>(by_rows ? place / across : place % shape.rows);
    j = static_cast<int>(by_rows ? place % across : place / shape.rows) * run;
    within = run == 1 || by_rows ? static_cast<int>(place) * run : j * shape.rows + i;
  }

  /// Which block of a batch the thread reads at a step.
  __device__ int block(int step) const { return slot + step * slots; }
};

/// Whether runs from `data` on can be loaded as packs.
template <int Run, class V>
__device__ bool has_runs(const V* data, std::int64_t stride) {
  return Run == 1 || (stride == 1 && is_aligned<Pack<V, Run>>(data));
}

/// One thread's runs out of up to a tile's worth of blocks, with their first scalar columns.
template <class V, Index I, int Run = 1, int Steps = values_per_thread<V>>
struct Batch {
  static constexpr int steps = Steps;
  using Values = Pack<V, Run>;

  Values values[steps];
  I columns[steps];
  int blocks_left;  ///< From the thread's first block on.

  /// All loads are issued before any is used. Steps past the end get a valid column all the same.
  __device__ Batch(const BlockRows<V, I>& a, BlockShape shape, const StreamPlace& place, I first,
                   int count, bool once = false)
      : blocks_left(place.idle ? 0 : count - place.slot) {
    const int size = shape.rows * shape.cols;
    const auto exists = [&](int step) { return step * place.slots < blocks_left; };
    const auto load_index = [&](int step, const I* array) {
      return exists(step) ? (array + first + place.slot)[step * place.slots] : 0;
    };
    if (a.order == nullptr && has_runs<Run>(a.values, shape.col_stride())) {
      const auto* const stream =
          reinterpret_cast<const Values*>(a.values + std::int64_t{first} * size) + threadIdx.x;
      unrolled<steps>([&](int step) { columns[step] = load_index(step, a.indices); });
      const auto load_values = [&](auto read) {
        unrolled<steps>([&](int step) {
          values[step] = exists(step) ? read(stream + step * place.slots * (size / Run)) : Values{};
        });
      };
      if (once) {
        load_values([](const Values* from) { return load_once(from); });
      } else {
        load_values([](const Values* from) { return *from; });
      }
    } else {
      I stored_at[steps];
      unrolled<steps>([&](int step) {
        const I in_order = exists(step) ? first + place.block(step) : 0;
        stored_at[step] = Run == 1 || a.order != nullptr ? load_index(step, a.order) : in_order;
      });
      unrolled<steps>([&](int step) { columns[step] = load_index(step, a.indices); });
      unrolled<steps * Run>([&](int k) {
        values[k / Run].at[k % Run] = a.values[std::int64_t{stored_at[k / Run]} * size +
                                               (place.within + k % Run * shape.col_stride())];
      });
    }
    unrolled<steps>([&](int step) { columns[step] = columns[step] * shape.cols + place.j; });
    unrolled<steps * Run>([&](int k) {
      V& value = values[k / Run].at[k % Run];
      value = a.meaning(value);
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
