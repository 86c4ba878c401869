// The arithmetic of A times several columns. Each column of a block of A is one *term*: a row of X
// and the values that multiply it. A *crew* of a few lanes lies across a slab of X's columns, and
// sums terms from shared memory in registers. An *item* is the scalar rows that it sums at once.
#pragma once

#include <cstdint>

#include "gpu/multiply/slabs.cuh"
#include "gpu/multiply/tile.cuh"

namespace sparsa::gpu {

/// What a kernel may assume: nothing, or that X can be read in packs, or also that A is scalar.
enum class Kind : std::uint8_t { general, packed, packed_scalar };

/// What one lane sums: `Rows` scalar rows by `Packs` packs of columns.
template <Kind K, int Rows, int Packs>
struct LaneTile {
  static constexpr Kind kind = K;
  static constexpr int rows = Rows;
  static constexpr int packs = Packs;
  template <class V>
  static constexpr int width = K == Kind::general ? 1 : widest_load / sizeof(V);
};

/// The host's choices for one launch. Offsets are into shared memory, in bytes.
struct Arrangement {
  int lane_bits;    ///< A crew has 2 to this power of lanes.
  bool packed_y;    ///< Whether Y can be stored in packs.
  bool exchange_y;  ///< Whether all sums go through shared memory, to be stored by columns.
  Divisor by_parts;
  Slabs slabs;
  int x_rows_offset;
  int starts_offset;
  int exchange_offset;
};

template <class Lane, class V, Index I>
class Crew {
  static constexpr int pack_width = Lane::template width<V>;
  static constexpr bool scalar = Lane::kind == Kind::packed_scalar;
  using Columns = Pack<V, pack_width>;
  using Values = Pack<V, Lane::rows>;

 public:
  using Sums = Columns[Lane::rows][Lane::packs];

  __device__ Crew(const ScheduledProduct<V, I>& product, const Arrangement& arrangement)
      : product_(product),
        arrangement_(arrangement),
        first_column_(std::int64_t{slab()} * width()),
        columns_(static_cast<int>(lesser<std::int64_t>(width(), product.columns - first_column_))) {
  }

  __device__ std::int64_t first_column() const { return first_column_; }
  __device__ int columns() const { return columns_; }
  __device__ std::uint32_t slab() const { return arrangement_.slabs.slab(); }

  __device__ BlockShape shape() const { return scalar ? BlockShape{} : product_.a.shape; }
  __device__ std::uint16_t* starts() const {
    return shared<std::uint16_t>(arrangement_.starts_offset);
  }
  __device__ bool exchanges_all() const { return arrangement_.exchange_y; }

  /// How many items a block row has.
  __device__ int parts() const {
    return static_cast<int>(static_cast<unsigned>(shape().rows) / Lane::rows);
  }
  __device__ int row_of(int item) const { return scalar ? item : item / arrangement_.by_parts; }

  __device__ int count() const { return tile_threads >> arrangement_.lane_bits; }
  __device__ int count_in_team() const { return FullTeam::size() >> arrangement_.lane_bits; }
  __device__ int index() const { return Block::rank() >> arrangement_.lane_bits; }
  __device__ int index_in_team() const { return FullTeam::rank() >> arrangement_.lane_bits; }

  /// All the threads of the block copy the terms of some entries to shared memory.
  __device__ void load_terms(I first, int entries) const {
    const StreamPlace place(shape());
    const Batch<V, I> batch(product_.a, shape(), place, first, entries);
    batch.for_each(place, [&](int step) {
      const int term = place.block(step) * shape().cols + place.j;
      shared<V>(0)[term * shape().rows + place.i] = batch.values[step].at[0];
      if (place.i == 0) shared<I>(arrangement_.x_rows_offset)[term] = batch.columns[step];
    });
  }

  __device__ void add_terms(Sums& sums, int part, int first, int last, int stride) const {
    const V* x[Lane::packs];
    for (int pack = 0; pack < Lane::packs; ++pack) {
      // A lane past the last column repeats the first, and its sums are dropped.
      const std::int64_t column =
          first_column_ + (column_of(pack) < columns_ ? column_of(pack) : 0);
      x[pack] = Lane::kind == Kind::general ? &product_.x(0, column) : product_.x.data + column;
    }
    const I* const x_rows = shared<I>(arrangement_.x_rows_offset);
    const Values* const values = shared<Values>(0) + part;

    constexpr int in_flight = 4;
#pragma unroll 1
    for (int term = first; term < last; term += in_flight * stride) {
      Columns factors[in_flight][Lane::packs];
      unrolled<in_flight>([&](int step) {
        // Steps past the end repeat a load, which is cheaper than branching around it.
        const I row = x_rows[lesser(term + step * stride, last - 1)];
        unrolled<Lane::packs>(
            [&](int pack) { factors[step][pack] = rows_below<Columns>(x[pack], row, product_); });
      });
      unrolled<in_flight>([&](int step) {
        if (step > 0 && term + step * stride >= last) return;
        const Values value = values[(term + step * stride) * parts()];
        for_each_sum([&](int i, int pack, int c) {
          sums[i][pack].at[c] += value.at[i] * factors[step][pack].at[c];
        });
      });
    }
  }

  /// Gives each crew of a team the total of their sums.
  __device__ void add_across_team(Sums& sums) const {
#pragma unroll 1
    for (int flip = 1 << arrangement_.lane_bits; flip < FullTeam::size(); flip *= 2) {
      for_each_sum([&](int i, int pack, int c) {
        sums[i][pack].at[c] += FullTeam::shuffle_xor(sums[i][pack].at[c], flip);
      });
    }
  }

  __device__ void store(const Sums& sums, std::int64_t top) const {
    const Product<V, I>& product = product_;
    V* const corner = &product.y(top, first_column_);
    unrolled<Lane::rows * Lane::packs>([&](int k) {
      const int i = k / Lane::packs;
      const int column = column_of(k % Lane::packs);
      if (column >= columns_) return;
      store_pack(product, corner + i * product.y.row_stride + column * product.y.col_stride,
                 sums[i][k % Lane::packs], arrangement_.packed_y);
    });
  }

  /// Adds the sums of the crews that share each of `items`, and calls `sink(i, column, sum)` with
  /// neighbouring threads on neighbouring elements of Y. For all the threads of the block.
  template <class Sink>
  __device__ void combine(const Sums& sums, int items, int sharers, Sink sink) const {
    V* const exchange = shared<V>(arrangement_.exchange_offset);
    const int pitch = width() + 1;
    Block::sync();
    for_each_sum([&](int i, int pack, int c) {
      exchange[(index() * Lane::rows + i) * pitch + column_of(pack) + c] = sums[i][pack].at[c];
    });
    Block::sync();

    const int rows = items * Lane::rows;
    const bool by_columns = product_.y.col_stride != 1;
    const int run = by_columns ? rows : columns_;
    const Divisor by_run(run);
#pragma unroll 1
    for (int k = Block::rank(); k < rows * columns_; k += tile_threads) {
      const int slow = k / by_run;
      const int i = by_columns ? k - slow * run : slow;
      const int column = by_columns ? slow : k - slow * run;
      const V* const shares =
          exchange + (i / Lane::rows * sharers * Lane::rows + i % Lane::rows) * pitch + column;
      V sum = shares[0];
#pragma unroll 4
      for (int sharer = 1; sharer < sharers; ++sharer) sum += shares[sharer * Lane::rows * pitch];
      sink(i, first_column_ + column, sum);
    }
  }

 private:
  template <class T>
  __device__ static T* shared(int offset) {
    return reinterpret_cast<T*>(dynamic_shared_memory() + offset);
  }

  template <class Body>
  __device__ static void for_each_sum(Body body) {
#pragma unroll
    for (int k = 0; k < Lane::rows * Lane::packs * pack_width; ++k) {
      body(k / pack_width / Lane::packs, k / pack_width % Lane::packs, k % pack_width);
    }
  }

  __device__ int lane() const { return Block::rank() & ((1 << arrangement_.lane_bits) - 1); }
  __device__ int width() const { return Lane::packs * pack_width << arrangement_.lane_bits; }
  __device__ int column_of(int pack) const {
    return ((pack << arrangement_.lane_bits) + lane()) * pack_width;
  }

  const ScheduledProduct<V, I>& product_;
  const Arrangement& arrangement_;
  std::int64_t first_column_;
  int columns_;
};

}  // namespace sparsa::gpu
