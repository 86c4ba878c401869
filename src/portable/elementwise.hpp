// Steps that visit each element of a dense matrix once.
#pragma once

#include <sparsa/dense_view.hpp>

namespace sparsa::portable {

template <class Backend, Value T>
void fill(Backend backend, DenseView<T> target, T value);

/// Does not read the target if the factor is zero.
template <class Backend, Value T>
void scale(Backend backend, DenseView<T> target, T factor);

template <class Backend, Value T>
void copy(Backend backend, DenseView<const T> source, DenseView<T> target);

}  // namespace sparsa::portable
