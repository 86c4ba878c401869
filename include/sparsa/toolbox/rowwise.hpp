// Operations with one number for each row or column: sums, norms, diagonals and scaling.
#pragma once

#include <cstdint>

#include <sparsa/dense.hpp>
#include <sparsa/operand.hpp>

namespace sparsa {

/// The sum of the magnitudes, the root of the sum of their squares, or the largest of them.
enum class Norm : std::uint8_t { one, two, infinity };

namespace detail {

enum class Axis : std::uint8_t { rows, cols };

template <Value T, Index I>
struct Rowwise {
  static Vector<T> sums(const SparseOperand<T, I>& a);
  static Vector<Real<T>> norms(const SparseOperand<T, I>& a, Norm norm);
  static Vector<T> diagonal(const SparseOperand<T, I>& a, std::int64_t offset);
  static Csr<T, I> scale(const SparseOperand<T, I>& a, Axis axis, VectorView<const T> factors);
};

template <class Matrix>
using RowwiseOf = Rowwise<typename Matrix::value_type, typename Matrix::index_type>;

}  // namespace detail

/// Added in double precision.
template <Sparse Matrix>
auto row_sums(const Matrix& a) {
  return detail::RowwiseOf<Matrix>::sums(detail::operand(a));
}

template <Sparse Matrix>
auto col_sums(const Matrix& a) {
  return detail::RowwiseOf<Matrix>::sums(detail::operand(a).transpose());
}

/// A vector of real numbers. None overflows or underflows when it is representable.
template <Sparse Matrix>
auto row_norms(const Matrix& a, Norm norm = Norm::two) {
  return detail::RowwiseOf<Matrix>::norms(detail::operand(a), norm);
}

template <Sparse Matrix>
auto col_norms(const Matrix& a, Norm norm = Norm::two) {
  return detail::RowwiseOf<Matrix>::norms(detail::operand(a).transpose(), norm);
}

/// The elements (i, i + offset), with zeros where nothing is stored.
template <Sparse Matrix>
auto diagonal(const Matrix& a, std::int64_t offset = 0) {
  return detail::RowwiseOf<Matrix>::diagonal(detail::operand(a), offset);
}

/// Row i times `factors[i]`.
template <Sparse Matrix>
CsrOf<Matrix> scale_rows(const Matrix& a, VectorView<const typename Matrix::value_type> factors) {
  return detail::RowwiseOf<Matrix>::scale(detail::operand(a), detail::Axis::rows, factors);
}

template <Sparse Matrix>
CsrOf<Matrix> scale_cols(const Matrix& a, VectorView<const typename Matrix::value_type> factors) {
  return detail::RowwiseOf<Matrix>::scale(detail::operand(a), detail::Axis::cols, factors);
}

}  // namespace sparsa
