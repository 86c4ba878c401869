// Conversions between formats on the GPU.
#pragma once

#include <cstdint>
#include <limits>

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

#include "core/backend.hpp"
#include "portable/block_patterns.hpp"
#include "portable/grouping.hpp"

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

/// There is at least one triplet.
template <Index I>
portable::ByRow<I> order_by_row(Backend backend, std::int64_t rows, const I* row_of,
                                const I* col_of, std::int64_t count);

/// Groups triplets by the entry of `positions` on which they fall.
template <Index I>
portable::Groups<I> group_by_position(Backend backend, Pattern<I> positions, const I* row_of,
                                      const I* col_of, std::int64_t count);

/// The blocks that hold an entry of `a`.
template <Index I>
portable::BlockPattern<I> find_blocks(Backend backend, Pattern<I> a, BlockShape shape);

}  // namespace sparsa::gpu
