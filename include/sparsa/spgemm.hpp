// Sparse x sparse products.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <class Matrix>
concept HasBlocks = requires(const Matrix& a) { a.block_shape(); };

/// `Result` is Csr, or Bsr where both operands have blocks.
template <class Result>
Result product(typename Result::value_type alpha, const OperandOf<Result>& a,
               const OperandOf<Result>& b);

template <class Result>
Result galerkin_product(const OperandOf<Result>& a, const OperandOf<Result>& p);

template <Value T, Index I>
std::int64_t count_products(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

template <Value T, Index I>
std::int64_t product_nnz(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

}  // namespace detail

/// Sparse, with the value and index types of `Other`.
template <class Matrix, class Other>
concept SparseLike = Sparse<Matrix> && std::same_as<CsrOf<Matrix>, CsrOf<Other>>;

/// Two block matrices give a Bsr, whose row-major blocks are as tall as A's and as wide as B's. Any
/// other pair gives a Csr.
template <Sparse A, SparseLike<A> B>
using ProductOf = std::conditional_t<detail::HasBlocks<A> && detail::HasBlocks<B>,
                                     Bsr<typename A::value_type, typename A::index_type>, CsrOf<A>>;

/// alpha * A * B on A's device and stream, sorted and repeatable. Entries that cancel stay stored.
template <Sparse A, SparseLike<A> B>
ProductOf<A, B> multiply(typename A::value_type alpha, const A& a, const B& b) {
  return detail::product<ProductOf<A, B>>(alpha, detail::operand(a), detail::operand(b));
}

template <Sparse A, SparseLike<A> B>
ProductOf<A, B> multiply(const A& a, const B& b) {
  return multiply(1, a, b);
}

template <Sparse A, SparseLike<A> B>
ProductOf<A, B> operator*(const A& a, const B& b) {
  return multiply(a, b);
}

/// P^H * A * P, on A's device and stream.
template <Sparse A, SparseLike<A> P>
ProductOf<A, P> galerkin_product(const A& a, const P& p) {
  return detail::galerkin_product<ProductOf<A, P>>(detail::operand(a), detail::operand(p));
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

}  // namespace sparsa
