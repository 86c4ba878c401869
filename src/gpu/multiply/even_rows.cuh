// A times several columns, where no row is much longer than the others. An *item* is a few scalar
// rows with the same columns: a group of rows, or part of a row of blocks. A *crew* of lanes
// lies across a slab of X's columns and streams its item from end to end, so each row of X that it
// reads serves all those rows, and the threads of a block never wait for each other. Neighbouring
// crews walk neighbouring items in step, and find in the L1 cache what they share of X.
#pragma once

#include "gpu/multiply/kernels.hpp"
#include "gpu/multiply/pack.cuh"
#include "gpu/multiply/slabs.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu::even_rows {

/// A crew has `Lanes` lanes. Each sums `Rows` scalar rows by `Packs` packs of `Width` columns, and
/// loads them from `InFlight` rows of X at once.
template <int Lanes, int Rows, int Packs, int Width, int InFlight, int Threads, int Resident>
struct CrewForm {
  static constexpr int lanes = Lanes;
  static constexpr int rows = Rows;
  static constexpr int packs = Packs;
  static constexpr int width = Width;
  static constexpr int in_flight = InFlight;
  static constexpr int threads = Threads;
  static constexpr int resident = Resident;
  static constexpr int slab_width = Lanes * Packs * Width;
};

template <Index I>
struct Items {
  const I* group_starts;  ///< Null unless the items are groups.
  std::int64_t count;
  int parts;        ///< Of a row of blocks.
  int sharer_bits;  ///< 2 to this power of crews deal an item's terms among them.
  Slabs slabs;
  bool packed_y;
  Divisor by_block_width;
};

/// Each scalar column of an item is one *term*: a row of X, and a value for each row of the item.
template <int Rows, class V, Index I>
struct Term {
  I index;
  int j;  ///< In its block.
  V values[Rows];
};

template <int Rows, class V, Index I>
class Item {
 public:
  std::int64_t top;
  int rows = Rows;
  int terms;

  /// Items past the last have no rows.
  __device__ Item(const BlockRows<V, I>& a, const Items<I>& items, std::int64_t number) {
    const auto own = static_cast<std::uint32_t>(lesser(number, items.count - 1));
    const bool is_group = Rows > 1 && items.group_starts != nullptr;
    const I row = is_group ? items.group_starts[own] : items.parts == 1 ? own : own / items.parts;
    top = is_group ? row : std::int64_t{own} * Rows;
    if (is_group) rows = static_cast<int>(items.group_starts[own + 1] - row);
    // An empty item reads some entry too, and ignores it.
    const I first = lesser(a.offsets[row], a.nnz - 1);
    terms = static_cast<int>(a.length(row)) * a.shape.cols;
    row_step_ = is_group ? terms : a.shape.row_stride();
    indices_ = a.indices + first;
    values_ =
        a.values + first * a.shape.size() + (top - std::int64_t{row} * a.shape.rows) * row_step_;
    if (number < items.count) return;
    top += rows;
    rows = terms = 0;
  }

  /// Terms and rows past the last repeat it. Nothing here waits for a load.
  __device__ Term<Rows, V, I> term(BlockShape shape, const Items<I>& items, int t) const {
    t = greater(lesser(t, terms - 1), 0);
    const int block = t / items.by_block_width;
    Term<Rows, V, I> result{indices_[block], t - block * shape.cols, {}};
    const int place = block * shape.rows * shape.cols + result.j * shape.col_stride();
    unrolled<Rows>(
        [&](int i) { result.values[i] = values_[place + (i < rows ? i * row_step_ : 0)]; });
    return result;
  }

 private:
  const I* indices_;
  const V* values_;
  int row_step_;
};

/// A team's shared memory: one term for each lane, and afterwards its sums.
template <class Form, class V, Index I>
union alignas(widest_load) Stage {
  struct {
    V values[Form::rows][max_team_size];
    I x_rows[max_team_size];
  } terms;
  V sums[Form::rows == 1 ? 1 : Form::lanes * Form::width]
        [max_team_size / Form::lanes * Form::rows + 1];
};

template <class Form, class V, Index I>
class Crew {
  using Columns = Pack<V, Form::width>;
  static constexpr int pack_pitch = Form::lanes * Form::width;

 public:
  __device__ Crew(const Product<V, I>& product, std::uint32_t slab, Stage<Form, V, I>& stage)
      : product_(product),
        stage_(stage),
        left_(std::int64_t{slab} * Form::slab_width),
        columns_(
            static_cast<int>(lesser<std::int64_t>(Form::slab_width, product.columns - left_))) {}

  __device__ void sum(const Item<Form::rows, V, I>& item, const Items<I>& items) {
    const int stride = Form::lanes << items.sharer_bits;
    const V* x[Form::packs];
    unrolled<Form::packs>([&](int pack) {
      // A lane past the last column repeats the first, and its sums are dropped.
      const std::int64_t column = left_ + (column_of(pack) < columns_ ? column_of(pack) : 0);
      x[pack] = Form::width > 1 ? product_.x.data + column : &product_.x(0, column);
    });
    int t = FullTeam::rank() & (stride - 1);
    Term<Form::rows, V, I> next = item.term(product_.a.shape, items, t);
    while (FullTeam::any(t < item.terms)) {
      FullTeam::sync();
      stage_.terms.x_rows[FullTeam::rank()] = next.index * product_.a.shape.cols + next.j;
      unrolled<Form::rows>([&](int i) {
        stage_.terms.values[i][FullTeam::rank()] = product_.a.meaning(next.values[i]);
      });
      FullTeam::sync();
      const int left = item.terms - (t - lane());
      t += stride;
      next = item.term(product_.a.shape, items, t);
#pragma unroll 1
      for (int k = 0; k < Form::lanes && FullTeam::any(k < left); k += Form::in_flight)
        add_terms(x, FullTeam::rank() - lane() + k, left - k);
    }
#pragma unroll 1
    for (int flip = Form::lanes; flip < stride; flip *= 2) {
      for_each_sum([&](int i, int pack, int c) {
        sums_[i][pack].at[c] += FullTeam::shuffle_xor(sums_[i][pack].at[c], flip);
      });
    }
  }

  __device__ void store(const Item<Form::rows, V, I>& item, bool packed_y) const {
    unrolled<Form::rows * Form::packs>([&](int k) {
      const int i = k / Form::packs;
      const int column = column_of(k % Form::packs);
      if (i >= item.rows || column >= columns_) return;
      store_pack(product_, &product_.y(item.top + i, left_ + column), sums_[i][k % Form::packs],
                 packed_y);
    });
  }

  /// The team stores with neighbouring lanes on neighbouring rows.
  __device__ void store_by_columns(const Item<Form::rows, V, I>& item, bool speaks) const {
    const std::int64_t top = FullTeam::shuffle(item.top, 0);
    const auto above = static_cast<int>(item.top - top);
    const int rows = FullTeam::shuffle(above + item.rows, FullTeam::size() - 1);
    constexpr int most_rows = max_team_size / Form::lanes * Form::rows;
    unrolled<Form::packs>([&](int pack) {
      FullTeam::sync();
      unrolled<Form::rows * Form::width>([&](int k) {
        if (speaks && k / Form::width < item.rows)
          stage_.sums[lane() * Form::width + k % Form::width][above + k / Form::width] =
              sums_[k / Form::width][pack].at[k % Form::width];
      });
      FullTeam::sync();
      unrolled<Form::rows * Form::width>([&](int k) {
        const int place = k * FullTeam::size() + FullTeam::rank();
        const int column = pack * pack_pitch + place / most_rows;
        if (place % most_rows < rows && column < columns_) {
          product_.store(top + place % most_rows, left_ + column,
                         stage_.sums[place / most_rows][place % most_rows]);
        }
      });
    });
  }

 private:
  __device__ static int lane() { return FullTeam::rank() % Form::lanes; }
  __device__ static int column_of(int pack) { return pack * pack_pitch + lane() * Form::width; }

  template <class Body>
  __device__ static void for_each_sum(Body body) {
    unrolled<Form::rows * Form::packs * Form::width>([&](int k) {
      body(k / Form::width / Form::packs, k / Form::width % Form::packs, k % Form::width);
    });
  }

  __device__ void add_terms(const V* const (&x)[Form::packs], int first, int count) {
    const auto x_rows = pack_at<Form::in_flight>(stage_.terms.x_rows + first);
    Columns factors[Form::in_flight][Form::packs];
    unrolled<Form::in_flight * Form::packs>([&](int k) {
      factors[k / Form::packs][k % Form::packs] =
          rows_below<Columns>(x[k % Form::packs], x_rows.at[k / Form::packs], product_);
    });
    FullTeam::sync();  // Keeps the compiler from putting a load behind the use of another.
    unrolled<Form::in_flight / 2>([&](int pair) {
      Pack<V, 2> values[Form::rows];
      unrolled<Form::rows>(
          [&](int i) { values[i] = pack_at<2>(stage_.terms.values[i] + first + 2 * pair); });
      unrolled<2>([&](int k) {
        if (2 * pair + k >= count) return;
        for_each_sum([&](int i, int pack, int c) {
          sums_[i][pack].at[c] += values[i].at[k] * factors[2 * pair + k][pack].at[c];
        });
      });
    });
  }

  const Product<V, I>& product_;
  Stage<Form, V, I>& stage_;
  std::int64_t left_;
  int columns_;
  Columns sums_[Form::rows][Form::packs] = {};
};

template <class Form, class V, Index I>
__global__ void __launch_bounds__(Form::threads, Form::resident)
    kernel(const Product<V, I> product, const Items<I> items) {
  __shared__ Stage<Form, V, I> stages[Form::threads / max_team_size];
  const std::int64_t crew_number =
      (std::int64_t{items.slabs.share()} * Form::threads + Block::rank()) / Form::lanes;
  const Item<Form::rows, V, I> item(product.a, items, crew_number >> items.sharer_bits);
  Crew<Form, V, I> crew(product, items.slabs.slab(), stages[FullTeam::index_in_block()]);
  crew.sum(item, items);
  const bool speaks = (crew_number & ((1 << items.sharer_bits) - 1)) == 0;
  if (Form::rows > 1 && product.y.col_stride != 1) {
    crew.store_by_columns(item, speaks);
  } else if (speaks) {
    crew.store(item, items.packed_y);
  }
}

}  // namespace sparsa::gpu::even_rows
