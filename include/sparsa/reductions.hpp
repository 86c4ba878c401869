// Numbers computed from all the elements of a dense operand. Each call waits for the device.
#pragma once

#include <sparsa/dense.hpp>

namespace sparsa {
namespace detail {

template <Value T>
Real<T> norm(const Expression<T>& a);

template <Value T>
T sum(const Expression<T>& a);

}  // namespace detail

/// The Frobenius norm. Neither overflows nor underflows when the answer is representable.
template <DenseOperand X>
auto norm(const X& x) {
  return detail::norm(detail::lazy(x));
}

/// The sum of the elements, added in double precision.
template <DenseOperand X>
auto sum(const X& x) {
  return detail::sum(detail::lazy(x));
}

}  // namespace sparsa
