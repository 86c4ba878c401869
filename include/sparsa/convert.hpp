// Conversions between the sparse formats. Each runs on the device that holds its argument.
#pragma once

#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Csr<T, I> to_csr(const SparseOperand<T, I>& a);

template <Value T, Index I>
Coo<T, I> to_coo(const SparseOperand<T, I>& a);

}  // namespace detail

/// Sorts and sums triplets; `to_csr(A.transpose())` forms a transpose.
template <Sparse Matrix>
CsrOf<Matrix> to_csr(const Matrix& a) {
  return detail::to_csr(detail::operand(a));
}

template <Sparse Matrix>
auto to_csc(const Matrix& a) {
  return detail::to_csr(detail::operand(a).transpose()).transpose();
}

/// The entries in the order in which `a` stores them; those of blocks by scalar rows or columns.
template <Sparse Matrix>
auto to_coo(const Matrix& a) {
  return detail::to_coo(detail::operand(a));
}

}  // namespace sparsa
