// Numbers computed from all the elements of a dense matrix.
#pragma once

#include <sparsa/dense_view.hpp>

namespace sparsa::portable {

template <class Backend, Value T>
double norm(Backend backend, DenseView<const T> a);

/// Added in double precision, or else a long sum of floats would stop growing.
template <class Backend, Value T>
T sum(Backend backend, DenseView<const T> a);

}  // namespace sparsa::portable
