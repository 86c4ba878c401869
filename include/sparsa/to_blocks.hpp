// Making block matrices. Each function runs on the device that holds its argument.
#pragma once

#include <cstdint>

#include <sparsa/operand.hpp>

namespace sparsa {

/// A caller's blocks with their block coordinates, in any order. Duplicates add.
template <Value T, Index I = std::int32_t>
struct BlockTriplets {
  std::int64_t rows;  ///< In scalars, as is `cols`.
  std::int64_t cols;
  BlockShape shape;
  std::int64_t count;
  const I* block_rows;
  const I* block_cols;
  const T* values;  ///< One block after another.
  Device device = Device::cpu();
};

namespace detail {

template <Value T, Index I>
Bsr<T, I> to_bsr(const SparseOperand<T, I>& a, BlockShape shape);

template <Value T, Index I>
BlockShape suggest_block_shape(const SparseOperand<T, I>& a);

}  // namespace detail

/// Stores each block that holds an entry of `a`, filled up with zeros. Throws InvalidArgument if
/// the blocks do not tile the matrix.
template <Sparse Matrix>
auto to_bsr(const Matrix& a, BlockShape shape) {
  return detail::to_bsr(detail::operand(a), shape);
}

template <Sparse Matrix>
auto to_bsc(const Matrix& a, BlockShape shape) {
  detail::check_blocks<typename Matrix::index_type>(a.rows(), a.cols(), shape, 0);
  return detail::to_bsr(detail::operand(a).transpose(), shape.transpose()).transpose();
}

template <Sparse Matrix>
auto to_bsr(const Matrix& a, BlockShape shape, Layout inside_blocks) {
  return to_bsr(a, {shape.rows, shape.cols, inside_blocks});
}

template <Sparse Matrix>
auto to_bsc(const Matrix& a, BlockShape shape, Layout inside_blocks) {
  return to_bsc(a, {shape.rows, shape.cols, inside_blocks});
}

/// Keeps the block size of a block matrix; `to_bsr(B.transpose())` forms a transpose.
template <Sparse Matrix>
  requires requires(const Matrix& a) { a.block_shape(); }
auto to_bsr(const Matrix& a) {
  return to_bsr(a, a.block_shape(), Layout::row_major);
}

template <Sparse Matrix>
  requires requires(const Matrix& a) { a.block_shape(); }
auto to_bsc(const Matrix& a) {
  return to_bsc(a, a.block_shape(), Layout::row_major);
}

/// Validates the triplets, sorts them and sums their duplicates.
template <Value T, Index I>
Bsr<T, I> to_bsr(const BlockTriplets<T, I>& a);

template <Value T, Index I>
Bsc<T, I> to_bsc(const BlockTriplets<T, I>& a) {
  detail::check_blocks<I>(a.rows, a.cols, a.shape, a.count);
  return to_bsr(BlockTriplets<T, I>{a.cols, a.rows, a.shape.transpose(), a.count, a.block_cols,
                                    a.block_rows, a.values, a.device})
      .transpose();
}

/// The square blocks, up to 8 x 8, that store `a` in the fewest bytes: 1 x 1 if none beats CSR.
template <Sparse Matrix>
BlockShape suggest_block_shape(const Matrix& a) {
  return detail::suggest_block_shape(detail::operand(a));
}

}  // namespace sparsa
