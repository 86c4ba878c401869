// A matrix of small square blocks times one contiguous column. Each place in a block has a sum of
// its own until the row ends.

#include <array>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/instantiate.hpp"
#include "cpu/multiply/kernels.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/multiply/squares.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/multiply/vectors-inl.hpp"
#include "cpu/multiply/store-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// The sums for each row or column of a block, in vectors. Three elements take a vector of four,
/// whose last lane is ignored. Otherwise the last vector overlaps the one before if it has to.
template <RealValue R, int Side, Layout L>
class LineSums {
 public:
  static constexpr int lanes =
      std::min<int>(Side == 3 ? 4 : std::bit_floor(unsigned{Side}), native_lanes<R>);
  /// Whether `add` reads one element past the block and past its part of x.
  static constexpr bool reads_on = lanes > Side;

  HWY_INLINE void add(const R* block, const R* x) {
    SPARSA_UNROLLED
    for (int line = 0; line < Side; ++line) {
      SPARSA_UNROLLED
      for (int v = 0; v < count; ++v) {
        const auto values = load<lanes>(block + line * Side + start(v));
        lines_[line][v] +=
            L == Layout::row_major ? values * load<lanes>(x + start(v)) : values * x[line];
      }
    }
  }

  HWY_INLINE std::array<R, Side> of_rows() const {
    std::array<R, Side> sums;
    SPARSA_UNROLLED
    for (int row = 0; row < Side; ++row) {
      sums[row] = element(row, 0);
      SPARSA_UNROLLED
      for (int col = 1; col < Side; ++col) sums[row] += element(row, col);
    }
    return sums;
  }

 private:
  static constexpr int count = ceil_div(Side, lanes);
  static constexpr int start(int v) { return std::clamp(Side - lanes, 0, v * lanes); }

  HWY_INLINE R element(int row, int col) const {
    const int k = L == Layout::row_major ? col : row;
    return lines_[L == Layout::row_major ? row : col][k / lanes][k - start(k / lanes)];
  }

  Vector<R, lanes> lines_[Side][count] = {};
};

template <int Side, Layout L, RealValue R, Index I>
void by_lines(const Product<R, I>& shared, I first, I last) {
  using Sums = LineSums<R, Side, L>;
  constexpr int size = Side * Side;
  constexpr int per_line = 64 / sizeof(R);
  const Product<R, I> product = shared;  // The compiler then knows that no store changes it.
  const BlockRows<R, I>& a = product.a;
  for (std::int64_t row = first; row < last; ++row) {
    Sums sums;
    for (I k = a.offsets[row], end = a.offsets[row + 1]; k < end; ++k) {
      const std::int64_t stored = a.stored_at(k);
      const R* const block = a.values + stored * size;
      const R* const x = product.x.data + std::int64_t{a.indices[k]} * Side;
      SPARSA_UNROLLED
      for (int at = 0; at + 1 < size; at += per_line) fetch_ahead_of(block + at);
      if (Sums::reads_on && (stored == a.nnz - 1 || a.indices[k] == a.cols - 1)) [[unlikely]] {
        std::array<R, size + Side + 1> copies{};
        std::copy_n(x, Side, std::copy_n(block, size, copies.data()));
        sums.add(copies.data(), copies.data() + size);
      } else {
        sums.add(block, x);
      }
    }
    store_rows(product, row * Side, sums.of_rows());
  }
}

/// A whole 2 x 2 block in one vector. Blocks take turns between two sums.
template <Layout L, RealValue R, Index I>
void two_by_two(const Product<R, I>& shared, I first, I last) {
  const Product<R, I> product = shared;
  const BlockRows<R, I>& a = product.a;
  if (a.order != nullptr) return by_lines<2, L>(shared, first, last);
  const auto terms = [&](std::ptrdiff_t k) HWY_ATTR {
    const Vector<R, 4> x = load_twice(product.x.data + 2 * std::int64_t{a.indices[k]});
    return load<4>(a.values + 4 * k) *
           (L == Layout::row_major ? x : __builtin_shufflevector(x, x, 0, 0, 3, 3));
  };
  std::ptrdiff_t k = a.offsets[first];
  for (std::int64_t row = first; row < last; ++row) {
    const std::ptrdiff_t end = a.offsets[row + 1];
    Vector<R, 4> even{};
    Vector<R, 4> odd{};
    for (; k + 2 <= end; k += 2) {
      fetch_ahead_of(a.values + 4 * k);
      even += terms(k);
      odd += terms(k + 1);
    }
    if (k < end) even += terms(k++);
    even += odd;
    if (L == Layout::row_major) even = __builtin_shufflevector(even, even, 0, 2, 1, 3);
    store_lanes<2>(
        product, 2 * row,
        __builtin_shufflevector(even, even, 0, 1) + __builtin_shufflevector(even, even, 2, 3));
  }
}

template <Layout L, RealValue R, Index I>
RowsKernel<R, I> kernel_of_side(int side) {
  switch (side) {
    case 2:
      return native_lanes<R> >= 4 ? two_by_two<L, R, I> : by_lines<2, L, R, I>;
    case 3:
      return by_lines<3, L, R, I>;
    case 4:
      return by_lines<4, L, R, I>;
    case 6:
      return by_lines<6, L, R, I>;
    case 8:
      return by_lines<8, L, R, I>;
    default:
      return nullptr;
  }
}

template <RealValue R, Index I>
RowsKernel<R, I> square_kernel(BlockShape shape) {
  if (shape.rows != shape.cols) return nullptr;
  return shape.layout == Layout::row_major ? kernel_of_side<Layout::row_major, R, I>(shape.rows)
                                           : kernel_of_side<Layout::col_major, R, I>(shape.rows);
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <RealValue R, Index I>
RowsKernel<R, I> square_kernel(BlockShape shape) {
  return SPARSA_BEST_TARGET(square_kernel, R, I)(shape);
}

#define SPARSA_INSTANTIATE(I)                              \
  template RowsKernel<float, I> square_kernel(BlockShape); \
  template RowsKernel<double, I> square_kernel(BlockShape);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
