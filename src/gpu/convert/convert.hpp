// Conversions to CSR on the GPU.
#pragma once

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

#include "core/backend.hpp"

namespace sparsa::gpu {

template <Value T, Index I>
Csr<T, I> transpose(Backend backend, CsrView<const T, I> a);

/// Sorts triplets and sums their duplicates, repeatably.
template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a);

}  // namespace sparsa::gpu
