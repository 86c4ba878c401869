// Sums and element-wise products of sparse matrices, and products with factors.
#pragma once

#include <sparsa/scaled.hpp>
#include <sparsa/spgemm.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Csr<T, I> add(T alpha, const SparseOperand<T, I>& a, T beta, const SparseOperand<T, I>& b);

template <Value T, Index I>
Csr<T, I> hadamard(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b);

template <Value T, Index I>
void multiply_add(T alpha, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b, T beta,
                  Csr<T, I>& c);

}  // namespace detail

/// alpha * A + beta * B on A's device and stream. It has each entry that either has, whatever the
/// values. A factor of zero ignores the values of its matrix.
template <Sparse A, SparseLike<A> B>
CsrOf<A> add(typename A::value_type alpha, const A& a, typename A::value_type beta, const B& b) {
  return detail::add(alpha, detail::operand(a), beta, detail::operand(b));
}

/// The element-wise product, which has each entry that both have.
template <Sparse A, SparseLike<A> B>
CsrOf<A> hadamard(const A& a, const B& b) {
  return detail::hadamard(detail::operand(a), detail::operand(b));
}

/// C = alpha * A * B + beta * C on C's stream. C may be an operand, and a 0 x 0 one takes its size
/// and device from the product.
template <Sparse A, SparseLike<A> B>
void multiply(typename A::value_type alpha, const A& a, const B& b, typename A::value_type beta,
              CsrOf<A>& c) {
  detail::multiply_add(alpha, detail::operand(a), detail::operand(b), beta, c);
}

template <detail::SparseTerm A, detail::SparseTerm B>
auto operator+(const A& a, const B& b) {
  const Scaled left = detail::scaled(1, a);
  const Scaled right = detail::scaled(1, b);
  return add(left.factor(), left.matrix(), right.factor(), right.matrix());
}

template <detail::SparseTerm A, detail::SparseTerm B>
auto operator-(const A& a, const B& b) {
  return a + detail::scaled(-1, b);
}

template <Value T, Index I, detail::SparseTerm B>
Csr<T, I>& operator+=(Csr<T, I>& a, const B& b) {
  return a = a + b;
}

template <Value T, Index I, detail::SparseTerm B>
Csr<T, I>& operator-=(Csr<T, I>& a, const B& b) {
  return a = a - b;
}

template <detail::SparseTerm A, detail::SparseTerm B>
  requires(detail::is_scaled<A> || detail::is_scaled<B>)
auto operator*(const A& a, const B& b) {
  const Scaled left = detail::scaled(1, a);
  const Scaled right = detail::scaled(1, b);
  return multiply(left.factor() * right.factor(), left.matrix(), right.matrix());
}

}  // namespace sparsa
