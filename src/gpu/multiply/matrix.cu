// A times several columns, for scalars and small blocks alike. A thread block copies its tile of A
// to shared memory, where each column of a block becomes one *term*: a row of X and the values that
// multiply it. A *crew* of a few lanes lies across a slab of X's columns and sums the terms of one
// row in registers. Neighbouring crews walk neighbouring rows in step, so that what they share of X
// comes from the L1 cache. Where a tile has few rows, or one is long, several crews share a row.

#include <algorithm>
#include <bit>

#include "core/instantiate.hpp"
#include "gpu/multiply/tile.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

constexpr std::size_t widest_load = 16;

/// A row that would take its crews more steps than this is left to the whole thread block.
constexpr int most_steps_per_crew = 64;

/// `N` values that are loaded and stored together.
template <class V, int N>
struct alignas(std::min(widest_load, std::size_t{1} << std::countr_zero(N * sizeof(V)))) Pack {
  V at[N];
};

/// What one lane sums: `Rows` scalar rows by `Packs` packs of `Width` columns.
template <int Rows, int Packs, int Width>
struct LaneTile {
  static constexpr int rows = Rows;
  static constexpr int packs = Packs;
  static constexpr int width = Width;
};

/// The host's choices for one launch. Offsets are into shared memory, in bytes.
struct Arrangement {
  int lane_bits;  ///< A crew has 2 to this power of lanes.
  bool packed_y;  ///< Whether Y can be stored in packs.
  bool columns_y;
  int x_rows_offset;
  int starts_offset;
  int exchange_offset;
};

template <class Lane, class V, Index I>
class Slab {
 public:
  __device__ Slab(const ScheduledProduct<V, I>& product, const Arrangement& arrangement,
                  std::uint32_t index)
      : product_(product),
        arrangement_(arrangement),
        first_column_(std::int64_t{index} * width()),
        columns_(static_cast<int>(lesser<std::int64_t>(width(), product.columns - first_column_))) {
  }

  /// Notes in `long_rows` those that it leaves out.
  __device__ void multiply(const ShortRows<I>& tile, int* long_rows, int& long_count) const {
    auto* const starts = shared<std::uint16_t>(arrangement_.starts_offset);
    load_terms(tile.first_entry, tile.entries);
    load_starts(product_.a, tile, starts);
    Block::sync();

    const int items = tile.rows * parts();
    const int sharers = greater(crews() / items, 1);
    const int longest = greater(most_steps_per_crew * sharers / shape().cols, 1);
    const auto is_long = [=](int row) { return starts[row + 1] - starts[row] > longest; };
    const std::int64_t top = std::int64_t{tile.first_row} * shape().rows;
    for (int round = 0; round < items; round += crews()) {
      const int item = round + crew() / sharers;
      const int row = item / parts();
      Sums sums{};
      const bool works = item < items && !is_long(row);
      if (works) {
        add_terms(sums, item % parts(), starts[row] * shape().cols + crew() % sharers,
                  starts[row + 1] * shape().cols, sharers);
      } else if (item < items && item % parts() == 0 && crew() % sharers == 0 && lane() == 0) {
        long_rows[atomicAdd(&long_count, 1)] = row;
      }
      if (sharers == 1 && !arrangement_.columns_y) {
        if (works) store(sums, top + item * Lane::rows);
        continue;
      }
      combine(sums, lesser(items - round, crews()), sharers, [&](int i, int column, V sum) {
        i += round * Lane::rows;
        if (!is_long(i / shape().rows)) product_.store(top + i, first_column_ + column, sum);
      });
    }
  }

  __device__ void multiply(const LongRow<I>& row) const {
    const int capacity = tile_capacity<V>(shape());
    const int sharers = crews() / parts();
    Sums sums{};
    for (I left = row.end - row.begin; left > 0; left -= capacity) {
      const int entries = static_cast<int>(lesser<I>(left, capacity));
      Block::sync();
      load_terms(row.end - left, entries);
      Block::sync();
      if (crew() / sharers < parts()) {
        add_terms(sums, crew() / sharers, crew() % sharers, entries * shape().cols, sharers);
      }
    }
    combine(sums, parts(), sharers, [&](int i, int column, V sum) {
      store_long_row(product_, row, i, first_column_ + column, sum);
    });
  }

 private:
  using Columns = Pack<V, Lane::width>;
  using Values = Pack<V, Lane::rows>;
  using Sums = Columns[Lane::rows][Lane::packs];

  template <class T>
  __device__ static T* shared(int offset) {
    return reinterpret_cast<T*>(dynamic_shared_memory() + offset);
  }

  __device__ BlockShape shape() const { return product_.a.shape; }
  /// How many crews it takes to cover the height of a block.
  __device__ int parts() const { return shape().rows / Lane::rows; }
  __device__ int crews() const { return tile_threads >> arrangement_.lane_bits; }
  __device__ int crew() const { return Block::rank() >> arrangement_.lane_bits; }
  __device__ int lane() const { return Block::rank() & ((1 << arrangement_.lane_bits) - 1); }
  __device__ int width() const { return Lane::packs * Lane::width << arrangement_.lane_bits; }
  __device__ int column_of(int pack) const {
    return ((pack << arrangement_.lane_bits) + lane()) * Lane::width;
  }

  __device__ void load_terms(I first, int entries) const {
    const StreamPlace place(shape());
    const Batch<V, I> batch(product_.a, shape(), place, first, entries);
    batch.for_each(place, [&](int step) {
      const int term = place.block(step) * shape().cols + place.j;
      shared<V>(0)[term * shape().rows + place.i] = batch.values[step];
      if (place.i == 0) shared<I>(arrangement_.x_rows_offset)[term] = batch.columns[step];
    });
  }

  __device__ void add_terms(Sums& sums, int part, int first, int last, int stride) const {
    const V* x[Lane::packs];
    for (int pack = 0; pack < Lane::packs; ++pack) {
      // A lane past the last column repeats the first, and its sums are dropped.
      x[pack] = &product_.x(0, first_column_ + (column_of(pack) < columns_ ? column_of(pack) : 0));
    }
    const I* const x_rows = shared<I>(arrangement_.x_rows_offset);
    const Values* const values = shared<Values>(0) + part;

    constexpr int in_flight = 4;
    for (int term = first; term < last; term += in_flight * stride) {
      Columns factors[in_flight][Lane::packs];
#pragma unroll
      for (int step = 0; step < in_flight; ++step) {
        if (term + step * stride >= last) continue;
        const std::int64_t offset = x_rows[term + step * stride] * product_.x.row_stride;
        for (int pack = 0; pack < Lane::packs; ++pack) {
          factors[step][pack] = *reinterpret_cast<const Columns*>(x[pack] + offset);
        }
      }
#pragma unroll
      for (int step = 0; step < in_flight; ++step) {
        if (term + step * stride >= last) continue;
        const Values value = values[(term + step * stride) * parts()];
        for_each_sum([&](int i, int pack, int c) {
          sums[i][pack].at[c] += value.at[i] * factors[step][pack].at[c];
        });
      }
    }
  }

  template <class Body>
  __device__ static void for_each_sum(Body body) {
#pragma unroll
    for (int k = 0; k < Lane::rows * Lane::packs * Lane::width; ++k) {
      body(k / Lane::width / Lane::packs, k / Lane::width % Lane::packs, k % Lane::width);
    }
  }

  __device__ void store(const Sums& sums, std::int64_t top) const {
    const Product<V, I>& product = product_;
    for_each_sum([&](int i, int pack, int c) {
      if (column_of(pack) >= columns_) return;
      const std::int64_t column = first_column_ + column_of(pack) + c;
      if (!arrangement_.packed_y) return product.store(top + i, column, sums[i][pack].at[c]);
      if (c > 0) return;
      auto& target = reinterpret_cast<Columns&>(product.y(top + i, column));
      Columns result = product.beta == V(0) ? Columns{} : target;
      for (int k = 0; k < Lane::width; ++k) {
        result.at[k] = product.updated(result.at[k], sums[i][pack].at[k]);
      }
      target = result;
    });
  }

  /// Adds the sums of the crews that share each of `items`, and calls `sink(i, column, sum)` with
  /// neighbouring threads on neighbouring elements of Y.
  template <class Sink>
  __device__ void combine(const Sums& sums, int items, int sharers, Sink sink) const {
    V* const exchange = shared<V>(arrangement_.exchange_offset);
    const int pitch = width() + 1;
    Block::sync();
    for_each_sum([&](int i, int pack, int c) {
      exchange[(crew() * Lane::rows + i) * pitch + column_of(pack) + c] = sums[i][pack].at[c];
    });
    Block::sync();

    const int rows = items * Lane::rows;
    const bool by_columns = product_.y.col_stride != 1;
    const int run = by_columns ? rows : columns_;
    const float per_run = 1.0F / static_cast<float>(run);
#pragma unroll 1
    for (int k = Block::rank(); k < rows * columns_; k += tile_threads) {
      const auto slow = static_cast<int>((static_cast<float>(k) + 0.5F) * per_run);  // k / run
      const int i = by_columns ? k - slow * run : slow;
      const int column = by_columns ? slow : k - slow * run;
      const V* const shares =
          exchange + (i / Lane::rows * sharers * Lane::rows + i % Lane::rows) * pitch + column;
      V sum = shares[0];
#pragma unroll 2
      for (int sharer = 1; sharer < sharers; ++sharer) sum += shares[sharer * Lane::rows * pitch];
      sink(i, column, sum);
    }
  }

  const ScheduledProduct<V, I>& product_;
  const Arrangement& arrangement_;
  std::int64_t first_column_;
  int columns_;
};

template <class Lane, class V, Index I>
__global__ void __launch_bounds__(tile_threads, 4)
    multiply_matrix_kernel(const ScheduledProduct<V, I> product, const Arrangement arrangement) {
  __shared__ int long_rows[tile_threads * values_per_thread<V> / most_steps_per_crew];
  __shared__ int long_count;
  if (Block::rank() == 0) long_count = 0;

  const auto per_slab = static_cast<std::uint32_t>(product.schedule.thread_blocks());
  const Slab<Lane, V, I> slab(product, arrangement, blockIdx.x / per_slab);
  const auto [tile, last_row] = share_of(product.schedule, product.a,
                                         tile_capacity<V>(product.a.shape), blockIdx.x % per_slab);
  if (tile.rows > 0) slab.multiply(tile, long_rows, long_count);
  Block::sync();
  for (int k = last_row.empty() ? 0 : -1; k < long_count; ++k) {
    LongRow<I> row = last_row;
    if (k >= 0) {
      const I index = tile.first_row + long_rows[k];
      row = {index, product.a.offsets[index], product.a.offsets[index + 1], whole_row};
    }
    slab.multiply(row);
  }
}

template <class V>
bool has_packs(Strided<V> a, std::int64_t columns, int width) {
  return a.col_stride == 1 && a.row_stride % width == 0 && columns % width == 0 &&
         reinterpret_cast<std::uintptr_t>(a.data) % (width * sizeof(V)) == 0;
}

template <class Lane, class V, Index I>
void launch_with(Backend backend, const ScheduledProduct<V, I>& product) {
  constexpr int per_lane = Lane::packs * Lane::width;
  constexpr int most_lanes = Lane::width * sizeof(V) == widest_load ? 8 : 16;
  const auto lanes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(
      std::clamp<std::int64_t>(ceil_div(product.columns, per_lane), 2, most_lanes))));
  const BlockShape shape = product.a.shape;
  const int capacity = tile_capacity<V>(shape);
  const auto bytes = [](std::int64_t count, std::size_t each) {
    return static_cast<int>(round_up(count * each, widest_load));
  };

  Arrangement arrangement{};
  arrangement.lane_bits = std::countr_zero(static_cast<unsigned>(lanes));
  arrangement.packed_y = has_packs(product.y, product.columns, Lane::width);
  arrangement.columns_y = product.y.col_stride != 1;
  const int values = bytes(capacity * shape.size(), sizeof(V));
  const int exchange = bytes(tile_threads / lanes * Lane::rows * (lanes * per_lane + 1), sizeof(V));
  // Sums are exchanged over the values, unless later rounds still need those.
  arrangement.exchange_offset = arrangement.columns_y ? values : 0;
  arrangement.x_rows_offset = std::max(values, arrangement.exchange_offset + exchange);
  arrangement.starts_offset = arrangement.x_rows_offset + bytes(capacity * shape.cols, sizeof(I));
  const int total = arrangement.starts_offset + bytes(capacity + 1, sizeof(std::uint16_t));

  const std::int64_t slabs = ceil_div(product.columns, lanes * per_lane);
  launch(backend, multiply_matrix_kernel<Lane, V, I>,
         {slabs * product.schedule.thread_blocks(), tile_threads, static_cast<std::size_t>(total)},
         product, arrangement);
}

}  // namespace

template <class V, Index I>
void multiply_matrix(Backend backend, const ScheduledProduct<V, I>& product) {
  constexpr int width = widest_load / sizeof(V);
  if (!has_packs(product.x, product.columns, width)) {
    return launch_with<LaneTile<1, 2, 1>>(backend, product);
  }
  const int rows = product.a.shape.rows;
  if (rows % 4 == 0) return launch_with<LaneTile<4, 1, width>>(backend, product);
  if (rows % 3 == 0) return launch_with<LaneTile<3, 1, width>>(backend, product);
  if (rows % 2 == 0) return launch_with<LaneTile<2, 1, width>>(backend, product);
  if (product.columns <= 8 * width) return launch_with<LaneTile<1, 1, width>>(backend, product);
  launch_with<LaneTile<1, 2, width>>(backend, product);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_matrix(Backend, const ScheduledProduct<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
