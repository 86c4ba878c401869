// Small steps that sparse products and sums share.
#pragma once

#include <sparsa/multiply.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"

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

/// Calls `work(backend, alpha * a, b)` with both in CSR on A's stream.
template <Value T, Index I, class Work>
auto with_both_as_csr(T alpha, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
                      Work work) {
  const AsCsr left(a, Keep::yes, alpha);
  const AsCsr right(b.on(a.device()), Keep::yes);
  return dispatch(a.device(),
                  [&](auto backend) { return work(backend, left.view(), right.view()); });
}

}  // namespace sparsa::detail
