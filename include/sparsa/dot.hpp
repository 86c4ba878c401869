// Inner products and sums of two vectors that, unlike expressions, allocate nothing.
#pragma once

#include <sparsa/dense.hpp>

namespace sparsa {
namespace detail {

template <Value T>
T dot(VectorView<const T> x, VectorView<const T> y);

template <Value T>
void axpy(T alpha, VectorView<const T> x, VectorView<T> y);

}  // namespace detail

/// The sum of conj(x[i]) * y[i], added in double precision on x's stream. Waits for the device.
template <detail::StoredVector X, detail::StoredVector Y>
auto dot(const X& x, const Y& y) {
  return detail::dot<detail::ValueOf<X>>(x.view(), y.view());
}

/// y += alpha * x, on y's stream. x is not read if alpha is zero, and is copied first if it
/// overlaps a part of y.
template <detail::StoredVector X, detail::StoredVector Y>
void axpy(detail::ValueOf<X> alpha, const X& x, Y&& y) {
  detail::axpy<detail::ValueOf<X>>(alpha, x.view(), y.view());
}

}  // namespace sparsa
