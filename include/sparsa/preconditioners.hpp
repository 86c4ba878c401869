// Preconditioners that are sparse matrices, made on the device of their argument.
#pragma once

#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Csr<T, I> block_jacobi(const SparseOperand<T, I>& a, int block_size);

}  // namespace detail

inline constexpr int largest_jacobi_block = 128;

/// The inverses of the square blocks along A's diagonal, of which the last may be smaller. Throws
/// InvalidArgument, naming the rows, if one has no inverse.
template <Sparse Matrix>
CsrOf<Matrix> block_jacobi(const Matrix& a, int block_size) {
  return detail::block_jacobi(detail::operand(a), block_size);
}

/// The inverse of A's diagonal.
template <Sparse Matrix>
CsrOf<Matrix> jacobi(const Matrix& a) {
  return block_jacobi(a, 1);
}

}  // namespace sparsa
