// Steps that visit each entry of a matrix once.
#pragma once

#include <cstdint>
#include <span>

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

template <class Backend, Index I>
std::int64_t sum_of(Backend backend, const Buffer<I>& counts);

/// Whether `other` starts with the elements of `known`.
template <class Backend, Index I>
bool equal(Backend backend, std::span<const I> known, const I* other);

}  // namespace sparsa::portable
