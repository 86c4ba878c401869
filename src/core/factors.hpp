// What all sparse x sparse products check and do to their operands.
#pragma once

#include <sparsa/multiply.hpp>

namespace sparsa::detail {

/// Throws unless A * B exists.
template <Value T, Index I>
void check_factors(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  product_extent(extent(a), extent(b));
  check_same_place(a.device(), b.device());
}

/// Throws unless P^H * A * P exists.
template <Value T, Index I>
void check_galerkin_factors(const SparseOperand<T, I>& a, const SparseOperand<T, I>& p) {
  check_factors(a, p);
  check_factors(p.transpose(), a);
}

template <Value T, Index I>
SparseOperand<T, I> adjoint(const SparseOperand<T, I>& a) {
  return {a.transpose().stored, ComplexValue<T> && !a.conjugated};
}

}  // namespace sparsa::detail
