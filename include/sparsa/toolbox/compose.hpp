// Matrices built from vectors or from other matrices.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <sparsa/dense.hpp>
#include <sparsa/spgemm.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
struct Composition {
  using Operand = SparseOperand<T, I>;

  static Csr<T, I> identity(std::int64_t size, Device device);
  static Csr<T, I> diagonal_matrix(VectorView<const T> values, std::int64_t offset);
  static Csr<T, I> kron(const Operand& a, const Operand& b);
  static Csr<T, I> vstack(std::span<const Operand> parts);
  static Csr<T, I> hstack(std::span<const Operand> parts);
};

template <class Matrix>
using CompositionOf = Composition<typename Matrix::value_type, typename Matrix::index_type>;

template <Sparse Matrix>
std::vector<OperandOf<Matrix>> operands(const std::vector<Matrix>& matrices) {
  std::vector<OperandOf<Matrix>> result;
  result.reserve(matrices.size());
  for (const Matrix& a : matrices) result.push_back(operand(a));
  return result;
}

}  // namespace detail

template <Value T, Index I = std::int32_t>
Csr<T, I> identity(std::int64_t size, Device device = Device::cpu()) {
  return detail::Composition<T, I>::identity(size, device);
}

/// The smallest square matrix that has `values` at (i, i + offset). Zeros among them are stored.
template <Index I = std::int32_t, detail::StoredVector X>
Csr<detail::ValueOf<X>, I> diagonal_matrix(const X& values, std::int64_t offset = 0) {
  return detail::Composition<detail::ValueOf<X>, I>::diagonal_matrix(values.view(), offset);
}

/// The Kronecker product: each entry of A becomes that multiple of B.
template <Sparse A, SparseLike<A> B>
CsrOf<A> kron(const A& a, const B& b) {
  return detail::CompositionOf<A>::kron(detail::operand(a), detail::operand(b));
}

/// One below the other.
template <Sparse A, SparseLike<A>... More>
CsrOf<A> vstack(const A& a, const More&... more) {
  return detail::CompositionOf<A>::vstack(std::array{detail::operand(a), detail::operand(more)...});
}

template <Sparse Matrix>
CsrOf<Matrix> vstack(const std::vector<Matrix>& parts) {
  return detail::CompositionOf<Matrix>::vstack(detail::operands(parts));
}

/// Side by side.
template <Sparse A, SparseLike<A>... More>
CsrOf<A> hstack(const A& a, const More&... more) {
  return detail::CompositionOf<A>::hstack(std::array{detail::operand(a), detail::operand(more)...});
}

template <Sparse Matrix>
CsrOf<Matrix> hstack(const std::vector<Matrix>& parts) {
  return detail::CompositionOf<Matrix>::hstack(detail::operands(parts));
}

}  // namespace sparsa
