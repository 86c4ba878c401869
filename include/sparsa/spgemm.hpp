// Sparse x sparse products.
#pragma once

#include <concepts>
#include <cstdint>

#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Csr<T, I> multiply(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

template <Value T, Index I>
std::int64_t count_products(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

template <Value T, Index I>
std::int64_t product_nnz(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

template <Value T, Index I>
Csr<T, I> galerkin_product(const SparseOperand<T, I>& a, const SparseOperand<T, I>& p);

}  // namespace detail

/// Sparse, with the value and index types of `Other`.
template <class Matrix, class Other>
concept SparseLike = Sparse<Matrix> && std::same_as<CsrOf<Matrix>, CsrOf<Other>>;

template <Sparse A, SparseLike<A> B>
using ProductOf = CsrOf<A>;

/// A * B on A's device and stream, sorted and repeatable. Entries that cancel stay stored.
template <Sparse A, SparseLike<A> B>
CsrOf<A> multiply(const A& a, const B& b) {
  return detail::multiply(detail::operand(a), detail::operand(b));
}

template <Sparse A, SparseLike<A> B>
CsrOf<A> operator*(const A& a, const B& b) {
  return multiply(a, b);
}

/// The number of scalar multiplications in A * B.
template <Sparse A, SparseLike<A> B>
std::int64_t count_products(const A& a, const B& b) {
  return detail::count_products(detail::operand(a), detail::operand(b));
}

/// The number of entries that A * B would have, even if the index type cannot hold it. Takes no
/// memory for the result.
template <Sparse A, SparseLike<A> B>
std::int64_t product_nnz(const A& a, const B& b) {
  return detail::product_nnz(detail::operand(a), detail::operand(b));
}

/// P^H * A * P, on A's device and stream.
template <Sparse A, SparseLike<A> P>
ProductOf<A, P> galerkin_product(const A& a, const P& p) {
  return detail::galerkin_product(detail::operand(a), detail::operand(p));
}

}  // namespace sparsa
