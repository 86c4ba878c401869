// Steps with one number for each row or column.
#pragma once

#include <cstdint>

#include <sparsa/toolbox/rowwise.hpp>

#include "core/native.hpp"

namespace sparsa::portable {

/// Entry k of `a` has the value `values[order[k] * stride]`, where a null order stands for 0, 1,
/// 2, ... Only the CPU reduces columns.
template <class Backend, Value T, Index I>
void sum_along(Backend backend, detail::Axis axis, Pattern<I> a, const I* order, const T* values,
               std::int64_t stride, T* sums);

template <class Backend, Value T, Index I>
void norms_along(Backend backend, detail::Axis axis, CsrView<const T, I> a, Norm norm,
                 Real<T>* norms);

/// `count` elements of a diagonal, from (row, col) on.
template <class Backend, Value T, Index I>
void read_diagonal(Backend backend, CsrView<const T, I> a, std::int64_t row, std::int64_t col,
                   std::int64_t count, T* elements);

template <class Backend, Value T, Index I>
void scale_along(Backend backend, detail::Axis axis, CsrView<const T, I> a,
                 VectorView<const T> factors, T* values);

}  // namespace sparsa::portable
