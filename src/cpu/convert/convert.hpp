// Conversions to CSR on the CPU.
#pragma once

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

#include "core/backend.hpp"

namespace sparsa::cpu {

template <Value T, Index I>
Csr<T, I> transpose(Backend backend, CsrView<const T, I> a);

/// Sorts triplets and sums their duplicates, repeatably.
template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a);

/// The same, where `columns` and `values` are the arrays of `a` and are not needed again. They
/// become the result's if the rows ascend.
template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a, Buffer<I> columns, Buffer<T> values);

}  // namespace sparsa::cpu
