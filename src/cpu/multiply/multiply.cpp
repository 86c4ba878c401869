// Each thread takes a run of block rows with an equal share of the entries. It sums a small tile of
// Y in registers, a few scalar rows by a few columns, over the whole block row and stores it once.

#include "cpu/multiply/multiply.hpp"

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

constexpr int any_width = 0;

/// Stores `Rows` scalar rows of one block row, from its row `top` on, for `Columns` columns that
/// are contiguous in X. `Width` is the width of a block, if that is known.
template <int Rows, int Width, int Columns, class V, Index I>
[[gnu::always_inline]] inline void multiply_tile(const Product<V, I>& product, I row, int top,
                                                 std::int64_t column) {
  const BlockRows<V, I>& a = product.a;
  constexpr bool scalar = Rows == 1 && Width == 1;
  const int width = Width == any_width ? a.shape.cols : Width;
  const std::int64_t down = a.shape.row_stride();
  const std::int64_t across = a.shape.col_stride();
  const V* const x = &product.x(0, column);

  V sums[Rows][Columns] = {};
  for (I k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
    const V* const block = scalar ? a.values + a.stored_at(k) : a.block(k) + top * down;
    for (int j = 0; j < width; ++j) {
      const V* const x_row = x + (std::int64_t{a.indices[k]} * width + j) * product.x.row_stride;
      for (int i = 0; i < Rows; ++i) {
        const V value = a.meaning(block[i * down + j * across]);
#pragma omp simd
        for (int c = 0; c < Columns; ++c) sums[i][c] += value * x_row[c];
      }
    }
  }
  const std::int64_t first = scalar ? row : std::int64_t{row} * a.shape.rows + top;
  for (int i = 0; i < Rows; ++i) {
    for (int c = 0; c < Columns; ++c) product.store(first + i, column + c, sums[i][c]);
  }
}

// The product is taken by value, so that the compiler knows that no store changes it.
template <int Rows, int Width, class V, Index I>
void multiply_rows(const Product<V, I> product, I first, I last) {
  constexpr int tile_columns = (Rows == 1 ? 64 : 32) / sizeof(V);
  const std::int64_t in_tiles =
      product.x.col_stride == 1 ? product.columns / tile_columns * tile_columns : 0;
  if constexpr (Rows == 1 && Width == 1) {
    if (product.columns == 1) {  // Rows are often too short to bear the loops below.
      for (I row = first; row < last; ++row) multiply_tile<1, 1, 1>(product, row, 0, 0);
      return;
    }
  }
  for (I row = first; row < last; ++row) {
    for (int top = 0; top < product.a.shape.rows; top += Rows) {
      for (std::int64_t column = 0; column < in_tiles; column += tile_columns) {
        multiply_tile<Rows, Width == 1 ? 1 : any_width, tile_columns>(product, row, top, column);
      }
      for (std::int64_t column = in_tiles; column < product.columns; ++column) {
        multiply_tile<Rows, Width, 1>(product, row, top, column);
      }
    }
  }
}

template <class V, Index I>
auto kernel_for(BlockShape shape) {
  switch (shape.rows == shape.cols ? shape.rows : 0) {
    case 1:
      return multiply_rows<1, 1, V, I>;
    case 2:
      return multiply_rows<2, 2, V, I>;
    case 3:
      return multiply_rows<3, 3, V, I>;
    case 4:
      return multiply_rows<4, 4, V, I>;
    case 6:
      return multiply_rows<3, 6, V, I>;
    case 8:
      return multiply_rows<4, 8, V, I>;
    default:
      return multiply_rows<1, any_width, V, I>;
  }
}

}  // namespace

template <class V, Index I>
void multiply(Backend, const Product<V, I>& product, const detail::PatternAnalysis*) {
  const BlockRows<V, I>& a = product.a;
  const auto kernel = kernel_for<V, I>(a.shape);
  const std::int64_t weight = std::int64_t{a.nnz} + a.rows;
  const std::int64_t steps = weight * a.shape.size() * lesser(product.columns, 1024);
  for_each_part(weight, part_count(steps), [&](int, std::int64_t first, std::int64_t last) {
    kernel(product, first_row_from(a, first), first_row_from(a, last));
  });
}

#define SPARSA_INSTANTIATE(T, I)                                         \
  template void multiply(Backend, const Product<Native<Backend, T>, I>&, \
                         const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
