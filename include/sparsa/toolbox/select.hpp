// Matrices made of some of another's entries, rows or columns.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include <sparsa/operand.hpp>

namespace sparsa {

/// An argument that views numbers of rows or columns, on any device.
template <Index I>
struct IndexList {
  IndexList(const I* indices, std::int64_t count, Device place)
      : data(indices), size(count), device(place) {}
  IndexList(std::span<const I> host) : IndexList(host.data(), std::ssize(host), Device::cpu()) {}
  IndexList(const std::vector<I>& host) : IndexList(std::span(host)) {}
  IndexList(std::initializer_list<I> host) : IndexList(std::span(host)) {}
  IndexList(const Buffer<I>& buffer) : IndexList(buffer.data(), buffer.size(), buffer.device()) {}

  const I* data;
  std::int64_t size;
  Device device;
};

template <Sparse Matrix>
using IndexListFor = IndexList<typename Matrix::index_type>;

namespace detail {

template <Value T, Index I>
struct Selection {
  using Operand = SparseOperand<T, I>;

  static Csr<T, I> prune(const Operand& a, double threshold);
  static Csr<T, I> band(const Operand& a, std::int64_t lowest, std::int64_t highest);
  static Csr<T, I> slice_rows(const Operand& a, std::int64_t first, std::int64_t last);
  static Csr<T, I> slice_cols(const Operand& a, std::int64_t first, std::int64_t last);
  static Csr<T, I> rows(const Operand& a, IndexList<I> rows);
  static Csr<T, I> cols(const Operand& a, IndexList<I> cols);
  static Csr<T, I> permute(const Operand& a, IndexList<I> rows, IndexList<I> cols);
};

template <class Matrix>
using SelectionOf = Selection<typename Matrix::value_type, typename Matrix::index_type>;

}  // namespace detail

/// Drops the entries whose magnitude is at most `threshold`: by default, exact zeros. NaN stays.
template <Sparse Matrix>
CsrOf<Matrix> prune(const Matrix& a, double threshold = 0) {
  return detail::SelectionOf<Matrix>::prune(detail::operand(a), threshold);
}

/// The entries (i, j) with `lowest <= j - i <= highest`.
template <Sparse Matrix>
CsrOf<Matrix> band(const Matrix& a, std::int64_t lowest, std::int64_t highest) {
  return detail::SelectionOf<Matrix>::band(detail::operand(a), lowest, highest);
}

/// The entries on and above a diagonal. An offset of 1 leaves out the main one.
template <Sparse Matrix>
CsrOf<Matrix> upper_triangle(const Matrix& a, std::int64_t offset = 0) {
  return band(a, offset, a.cols());
}

/// The entries on and below a diagonal. An offset of -1 leaves out the main one.
template <Sparse Matrix>
CsrOf<Matrix> lower_triangle(const Matrix& a, std::int64_t offset = 0) {
  return band(a, -a.rows(), offset);
}

/// The rows from `first` to before `last`. Of a CSR matrix it reads nothing else.
template <Sparse Matrix>
CsrOf<Matrix> slice_rows(const Matrix& a, std::int64_t first, std::int64_t last) {
  return detail::SelectionOf<Matrix>::slice_rows(detail::operand(a), first, last);
}

template <Sparse Matrix>
CsrOf<Matrix> slice_cols(const Matrix& a, std::int64_t first, std::int64_t last) {
  return detail::SelectionOf<Matrix>::slice_cols(detail::operand(a), first, last);
}

/// Row i of the result is row `rows[i]` of A. They may come in any order, and more than once.
template <Sparse Matrix>
CsrOf<Matrix> select_rows(const Matrix& a, IndexListFor<Matrix> rows) {
  return detail::SelectionOf<Matrix>::rows(detail::operand(a), rows);
}

template <Sparse Matrix>
CsrOf<Matrix> select_cols(const Matrix& a, IndexListFor<Matrix> cols) {
  return detail::SelectionOf<Matrix>::cols(detail::operand(a), cols);
}

/// Element (i, j) of the result is A's (`rows[i]`, `cols[j]`). Throws unless both lists are
/// permutations.
template <Sparse Matrix>
CsrOf<Matrix> permute(const Matrix& a, IndexListFor<Matrix> rows, IndexListFor<Matrix> cols) {
  return detail::SelectionOf<Matrix>::permute(detail::operand(a), rows, cols);
}

/// Renumbers the rows and columns of a square matrix alike.
template <Sparse Matrix>
CsrOf<Matrix> permute(const Matrix& a, IndexListFor<Matrix> order) {
  return permute(a, order, order);
}

}  // namespace sparsa
