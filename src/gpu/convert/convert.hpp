// Conversions to CSR on the GPU.
#pragma once

#include <cstdint>
#include <limits>

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

#include "core/backend.hpp"

namespace sparsa::gpu {

template <Value T, Index I>
Csr<T, I> transpose(Backend backend, CsrView<const T, I> a);

/// `compress` is quicker up to this many rows.
template <Index I>
std::int64_t most_rows_in_one_key(std::int64_t cols) {
  return std::numeric_limits<I>::max() / (cols > 0 ? cols : 1);
}

/// Sorts triplets and sums their duplicates, repeatably.
template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a);

}  // namespace sparsa::gpu
