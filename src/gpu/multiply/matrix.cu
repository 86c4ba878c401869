// A times several columns, for scalars and small blocks alike. A thread block copies its tile of A
// to shared memory, and neighbouring crews walk neighbouring rows in step, so that what they share
// of X comes from the L1 cache. Where a tile has few rows, several crews share each. A row that
// would hold up the others is left to a team, or if it is longer still, to the whole block.

#include <algorithm>
#include <bit>

#include "core/instantiate.hpp"
#include "gpu/multiply/crew.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

/// Caps the registers; with one block fewer on a multiprocessor, block products lose 20%.
constexpr int resident_blocks = 4;

constexpr int most_steps_per_crew = 16;
constexpr int most_steps_per_team = 64;
constexpr int least_crews_in_team = 2;

/// The rows that a thread block has yet to sum with all its threads.
template <class V, Index I>
struct LongRows {
  LongRow<I>
      rows[tile_threads * values_per_thread<V> / (most_steps_per_team * least_crews_in_team) + 1];
  int count;
};

/// A tile in shared memory.
template <Index I>
struct Terms {
  ShortRows<I> tile;
  const std::uint16_t* starts;
  int per_block;
  int most_in_even_row;

  __device__ int begin(int row) const { return starts[row] * per_block; }
  __device__ int end(int row) const { return begin(row + 1); }
  __device__ int count(int row) const { return (starts[row + 1] - starts[row]) * per_block; }
  __device__ bool sticks_out(int row) const { return count(row) > most_in_even_row; }
};

/// The teams look at the items in turn, so that long rows which are neighbours are spread over
/// them.
template <class Lane, class V, Index I>
__device__ void sum_uneven_rows(const Crew<Lane, V, I>& crew, const Terms<I>& terms,
                                LongRows<V, I>& long_rows) {
  constexpr int teams = tile_threads / max_team_size;
  const ShortRows<I>& tile = terms.tile;
  const int items = tile.rows * crew.parts();
#pragma unroll 1
  for (int base = FullTeam::index_in_block(); base < items; base += tile_threads) {
    const int mine = base + FullTeam::rank() * teams;
    auto found = FullTeam::ballot(mine < items && terms.sticks_out(crew.row_of(mine)));
    for (; found != 0; found &= found - 1) {
      const int item = base + (__ffs(found) - 1) * teams;
      const int row = crew.row_of(item);
      const int part = item - row * crew.parts();
      if (terms.count(row) <= most_steps_per_team * crew.count_in_team()) {
        typename Crew<Lane, V, I>::Sums sums{};
        crew.add_terms(sums, part, terms.begin(row) + crew.index_in_team(), terms.end(row),
                       crew.count_in_team());
        crew.add_across_team(sums);
        if (crew.index_in_team() == 0) {
          crew.store(sums, std::int64_t{tile.first_row} * crew.shape().rows + item * Lane::rows);
        }
      } else if (part == 0 && FullTeam::rank() == 0) {
        long_rows.rows[atomicAdd(&long_rows.count, 1)] = {
            tile.first_row + row, tile.first_entry + terms.starts[row],
            tile.first_entry + terms.starts[row + 1], whole_row};
      }
    }
  }
}

template <class Lane, class V, Index I>
__device__ void sum_even_rows(const Product<V, I>& product, const Crew<Lane, V, I>& crew,
                              const Terms<I>& terms, int sharers) {
  const int items = terms.tile.rows * crew.parts();
  const std::int64_t top = std::int64_t{terms.tile.first_row} * crew.shape().rows;
  const int first_item = crew.index() / sharers;
  const int sharer = crew.index() - first_item * sharers;
#pragma unroll 1
  for (int round = 0; round < items; round += crew.count()) {
    const int item = round + first_item;
    const int row = crew.row_of(item);
    const bool works = item < items && !terms.sticks_out(row);
    typename Crew<Lane, V, I>::Sums sums{};
    if (works)
      crew.add_terms(sums, item - row * crew.parts(), terms.begin(row) + sharer, terms.end(row),
                     sharers);
    if (sharers == 1 && !crew.exchanges_all()) {
      if (works) crew.store(sums, top + item * Lane::rows);
      continue;
    }
    crew.combine(sums, lesser(items - round, crew.count()), sharers,
                 [&](int i, std::int64_t column, V sum) {
                   i += round * Lane::rows;
                   if (!terms.sticks_out(crew.row_of(i / Lane::rows)))
                     product.store(top + i, column, sum);
                 });
  }
}

template <class Lane, class V, Index I>
__device__ void multiply_tile(const Product<V, I>& product, const Crew<Lane, V, I>& crew,
                              const ShortRows<I>& tile, LongRows<V, I>& long_rows) {
  crew.load_terms(tile.first_entry, tile.entries);
  load_starts(product.a, tile, crew.starts());
  Block::sync();
  const int sharers = greater(crew.count() / (tile.rows * crew.parts()), 1);
  const int twice_average = 2 * tile.entries * crew.shape().cols / tile.rows;
  const Terms<I> terms{tile, crew.starts(), crew.shape().cols,
                       greater(most_steps_per_crew * sharers, twice_average)};
  sum_uneven_rows(crew, terms, long_rows);
  sum_even_rows(product, crew, terms, sharers);
}

template <class Lane, class V, Index I>
__device__ void multiply_long_row(const ScheduledProduct<V, I>& product,
                                  const Crew<Lane, V, I>& crew, const LongRow<I>& row) {
  const int capacity = tile_capacity<V>(crew.shape());
  const int sharers = crew.count() / crew.parts();
  const int part = crew.index() / sharers;
  typename Crew<Lane, V, I>::Sums sums{};
#pragma unroll 1
  for (I left = row.end - row.begin; left > 0; left -= capacity) {
    const int entries = static_cast<int>(lesser<I>(left, capacity));
    Block::sync();
    crew.load_terms(row.end - left, entries);
    Block::sync();
    if (part < crew.parts())
      crew.add_terms(sums, part, crew.index() - part * sharers, entries * crew.shape().cols,
                     sharers);
  }
  crew.combine(sums, crew.parts(), sharers, [&](int i, std::int64_t column, V sum) {
    store_long_row(product, row, i, column, sum);
  });
  collect_pieces(product, row, crew.slab(), crew.first_column(), crew.columns());
}

template <class Lane, class V, Index I>
__global__ void __launch_bounds__(tile_threads, resident_blocks)
    multiply_matrix_kernel(const ScheduledProduct<V, I> product, const Arrangement arrangement) {
  __shared__ LongRows<V, I> long_rows;
  const Crew<Lane, V, I> crew(product, arrangement);
  const auto [tile, last_row] =
      share_of(product, tile_capacity<V>(crew.shape()), arrangement.slabs.share());
  if (Block::rank() == 0) {
    long_rows.rows[0] = last_row;
    long_rows.count = last_row.empty() ? 0 : 1;
  }
  if (tile.rows > 0) multiply_tile(product, crew, tile, long_rows);
  Block::sync();
  for (int k = 0; k < long_rows.count; ++k) multiply_long_row(product, crew, long_rows.rows[k]);
}

template <class Lane, class V, Index I>
void launch_with(Backend backend, const ScheduledProduct<V, I>& product) {
  constexpr int pack_width = Lane::template width<V>;
  constexpr int per_lane = Lane::packs * pack_width;
  const int most_lanes =
      pack_width * sizeof(V) == widest_load ? 8 : max_team_size / least_crews_in_team;
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(
      std::clamp<std::int64_t>(ceil_div(product.columns, per_lane), 2, most_lanes))));
  const BlockShape shape = product.a.shape;
  const int capacity = tile_capacity<V>(shape);
  const auto bytes = [](std::int64_t count, std::size_t each) {
    return static_cast<int>(round_up(count * each, widest_load));
  };

  Arrangement arrangement{};
  arrangement.lane_bits = std::countr_zero(static_cast<unsigned>(lanes));
  arrangement.by_parts = Divisor(shape.rows / Lane::rows);
  arrangement.packed_y = has_packs(product.y, product.columns, pack_width);
  // A team that covers few rows of a column-major Y would store too short runs of it.
  arrangement.exchange_y = product.y.col_stride != 1 && max_team_size / lanes * Lane::rows < 8;
  const int values = bytes(capacity * shape.size(), sizeof(V));
  const int exchange = bytes(tile_threads / lanes * Lane::rows * (lanes * per_lane + 1), sizeof(V));
  // Sums are exchanged over the values, unless later rounds still need those.
  arrangement.exchange_offset = arrangement.exchange_y ? values : 0;
  arrangement.x_rows_offset = std::max(values, arrangement.exchange_offset + exchange);
  arrangement.starts_offset = arrangement.x_rows_offset + bytes(capacity * shape.cols, sizeof(I));
  const int total = arrangement.starts_offset + bytes(capacity + 1, sizeof(std::uint16_t));

  arrangement.slabs = {product, lanes * per_lane, product.schedule.thread_blocks(),
                       shape.size() > 1};
  launch(backend, multiply_matrix_kernel<Lane, V, I>,
         {arrangement.slabs.thread_blocks(), tile_threads, static_cast<std::size_t>(total)},
         product, arrangement);
}

}  // namespace

template <class V, Index I>
void multiply_matrix(Backend backend, const ScheduledProduct<V, I>& product) {
  constexpr int width = widest_load / sizeof(V);
  const BlockShape shape = product.a.shape;
  if (has_packs(product.x, product.columns, width)) {
    if (shape.size() == 1) {
      return product.columns <= 8 * width
                 ? launch_with<LaneTile<Kind::packed_scalar, 1, 1>>(backend, product)
                 : launch_with<LaneTile<Kind::packed_scalar, 1, 2>>(backend, product);
    }
    if (shape.rows % 4 == 0) return launch_with<LaneTile<Kind::packed, 4, 1>>(backend, product);
    if (shape.rows % 3 == 0) return launch_with<LaneTile<Kind::packed, 3, 1>>(backend, product);
    if (shape.rows % 2 == 0) return launch_with<LaneTile<Kind::packed, 2, 1>>(backend, product);
  }
  launch_with<LaneTile<Kind::general, 1, 2>>(backend, product);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_matrix(Backend, const ScheduledProduct<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
