// Loops that respect the rows of a pattern and stay balanced whatever their lengths, under the
// names that the CPU gives them too.
#pragma once

#include <bit>
#include <cstdint>

#include "core/fetch.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"

namespace sparsa::gpu {

template <Index I, class Body>
struct RunOfOne {
  Body body;
  __device__ void operator()(I row, I k) const { body(row, k, k + 1); }
};

/// Calls `body(row, first, last)` for runs of entries that lie within one row and cover them all.
template <Index I, class Body>
void for_each_run(Backend backend, Pattern<I> a, Body body) {
  for_each_entry(backend, a, RunOfOne<I, Body>{body});
}

template <class Result, class Combine, class Map>
struct Reduction {
  Result identity;
  Combine combine;
  Map map;
  Result* of_tile;  ///< For the tiles of entries that lie wholly within a row.

  /// Combines `result` with every `step`th entry from `first` to before `last`.
  __device__ Result over(Result result, std::int64_t first, std::int64_t last, int step) const {
#pragma unroll 2
    for (std::int64_t k = first; k < last; k += step) result = combine(result, map(k));
    return result;
  }

  /// By a FullTeam.
  __device__ Result of_long_row(std::int64_t first, std::int64_t last) const {
    constexpr int step = FullTeam::size();
    const int rank = FullTeam::rank();
    const std::int64_t head_end = lesser(round_up(first, loop_tile), last);
    const std::int64_t tail = greater(last / loop_tile * loop_tile, head_end);
    Result result = over(identity, first + rank, head_end, step);
    for (std::int64_t tile = head_end / loop_tile + rank; tile < tail / loop_tile; tile += step) {
      result = combine(result, of_tile[tile]);
    }
    return FullTeam::reduce(over(result, tail + rank, last, step), combine);
  }
};

template <Index I, class AnyReduction>
__global__ void __launch_bounds__(loop_threads)
    reduce_tiles_kernel(Pattern<I> a, AnyReduction reduction) {
  const std::int64_t tile = index_in_grid<FullTeam>();
  const std::int64_t first = tile * loop_tile;
  const std::int64_t last = first + loop_tile;
  if (last > a.nnz || a.offsets[segment_of(a.offsets, I{0}, a.rows, first) + 1] < last) return;
  const auto result = FullTeam::reduce(
      reduction.over(reduction.identity, first + FullTeam::rank(), last, FullTeam::size()),
      reduction.combine);
  if (FullTeam::rank() == 0) reduction.of_tile[tile] = result;
}

/// Each row has `1 << width_bits` lanes. One that is too long for them gets their whole FullTeam.
template <Index I, class AnyReduction, class Store>
__global__ void __launch_bounds__(loop_threads)
    reduce_rows_kernel(Pattern<I> a, int width_bits, AnyReduction reduction, Store store) {
  constexpr int most_steps = 16;
  const int width = 1 << width_bits;
  const std::int64_t row = thread_in_grid() >> width_bits;
  const int rank = FullTeam::rank() & (width - 1);
  const bool stores = row < a.rows && rank == 0;
  const std::int64_t first = row < a.rows ? a.offsets[row] : 0;
  const std::int64_t last = row < a.rows ? a.offsets[row + 1] : 0;
  const bool is_long = last - first > std::int64_t{most_steps} * width;

  auto result = reduction.over(reduction.identity, first + rank, is_long ? first : last, width);
  result = FullTeam::reduce(result, reduction.combine, width);
  for (std::uint32_t waiting = FullTeam::ballot(is_long && stores); waiting != 0;
       waiting &= waiting - 1) {
    const int lane = __ffs(waiting) - 1;
    const auto whole =
        reduction.of_long_row(FullTeam::shuffle(first, lane), FullTeam::shuffle(last, lane));
    if (FullTeam::rank() == lane) result = whole;
  }
  if (stores) store(row, result);
}

/// Calls `store(row, result)` for each row, with `map(k)` combined over its entries.
template <Index I, class Result, class Combine, class Map, class Store>
void reduce_rows(Backend backend, Pattern<I> a, Result identity, Combine combine, Map map,
                 Store store) {
  if (a.rows == 0) return;
  using Rule = Reduction<Result, Combine, Map>;
  Buffer<Result> of_tile(a.nnz / loop_tile, backend.device);
  const Rule rule{identity, combine, map, of_tile.data()};
  launch(backend, reduce_tiles_kernel<I, Rule>,
         {ceil_div(of_tile.size(), loop_threads / max_team_size), loop_threads}, a, rule);

  constexpr int entries_for_a_lane = 4;
  const I lanes = lesser<I>(greater<I>(a.nnz / a.rows / entries_for_a_lane, 1), max_team_size);
  const int width_bits = std::countr_zero(std::bit_floor(static_cast<unsigned>(lanes)));
  launch(backend, reduce_rows_kernel<I, Rule, Store>,
         {ceil_div(std::int64_t{a.rows} << width_bits, loop_threads), loop_threads}, a, width_bits,
         rule, store);
}

/// Where the outputs of each tile of entries start, when entry k gives `count(k)` of them.
struct Outputs {
  Buffer<std::int64_t> starts;
  std::int64_t total;
};

template <class Count>
__global__ void __launch_bounds__(loop_threads)
    count_outputs_kernel(std::int64_t entries, Count count, std::int64_t* of_tile) {
  const std::int64_t first = index_in_grid<Block>() * loop_tile;
  const std::int64_t last = lesser(first + loop_tile, entries);
  std::int64_t sum = 0;
  for (std::int64_t k = first + Block::rank(); k < last; k += loop_threads) sum += count(k);
  sum = Block::reduce(sum, Plus{});
  if (Block::rank() == 0) of_tile[blockIdx.x] = sum;
}

template <Index I, class Count>
Outputs count_outputs(Backend backend, Pattern<I> a, Count count) {
  const std::int64_t tiles = ceil_div<std::int64_t>(a.nnz, loop_tile);
  Buffer<std::int64_t> starts(tiles + 1, backend.device);
  launch(backend, count_outputs_kernel<Count>, {tiles + 1, loop_threads}, a.nnz, count,
         starts.data());
  exclusive_scan(backend, starts.data(), starts.size());
  const std::int64_t total = fetch(starts.data() + tiles, backend.device);
  return {std::move(starts), total};
}

template <Index I, class Count, class Write>
__global__ void __launch_bounds__(loop_threads)
    fill_outputs_kernel(Pattern<I> a, const std::int64_t* starts, Count count, I* offsets,
                        Write write) {
  __shared__ I position[loop_tile + 1];
  __shared__ std::int64_t row_at_end[2];
  const std::int64_t first = index_in_grid<Block>() * loop_tile;
  const std::int64_t last = lesser<std::int64_t>(first + loop_tile, a.nnz);
  if (Block::rank() < 2) {
    const std::int64_t entry = Block::rank() == 0 ? first : last == a.nnz ? last + 1 : last;
    row_at_end[Block::rank()] =
        lower_bound(a.offsets, std::int64_t{0}, a.rows + std::int64_t{1}, entry);
  }
  auto at = static_cast<I>(starts[blockIdx.x]);
  for (int slot = Block::rank(); slot < loop_tile; slot += loop_threads) {
    const I given = first + slot < last ? static_cast<I>(count(first + slot)) : I{0};
    const Scan<I> scan = Block::scan(given);
    position[slot] = at + scan.before;
    if (given > 0) write(first + slot, at + scan.before);
    at += scan.total;
  }
  if (Block::rank() == 0) position[loop_tile] = at;
  Block::sync();
  for (std::int64_t row = row_at_end[0] + Block::rank(); row < row_at_end[1]; row += loop_threads) {
    offsets[row] = position[a.offsets[row] - first];
  }
}

/// Calls `write(k, at)` for each entry that has outputs, with the position of its first, and writes
/// the offsets of the rows among them. The pattern has entries.
template <Index I, class Count, class Write>
void fill_outputs(Backend backend, Pattern<I> a, const Outputs& outputs, Count count, I* offsets,
                  Write write) {
  launch(backend, fill_outputs_kernel<I, Count, Write>, {outputs.starts.size() - 1, loop_threads},
         a, outputs.starts.data(), count, offsets, write);
}

}  // namespace sparsa::gpu
