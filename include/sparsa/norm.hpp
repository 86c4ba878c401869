// The Frobenius norm.
#pragma once

#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Real<T> norm(const SparseOperand<T, I>& a);

}  // namespace detail

/// Neither overflows nor underflows when the answer is representable. Waits for the device.
template <Sparse Matrix>
auto norm(const Matrix& a) {
  return detail::norm(detail::operand(a));
}

}  // namespace sparsa
