// Steps that visit each entry of a matrix once.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/native.hpp"

namespace sparsa::portable {

/// The row of each entry.
template <class Backend, Index I>
Buffer<I> row_indices(Backend backend, Pattern<I> a);

template <class Backend, ComplexValue T>
void conjugate(Backend backend, T* values, std::int64_t count);

/// The number of scalar multiplications in A * B.
template <class Backend, Index I>
std::int64_t count_products(Backend backend, Pattern<I> a, Pattern<I> b);

}  // namespace sparsa::portable
