// The values of conversions between scalars and blocks.
#pragma once

#include <sparsa/to_blocks.hpp>

#include "core/block_rows.hpp"
#include "portable/block_patterns.hpp"
#include "portable/grouping.hpp"

namespace sparsa::portable {

/// The values of `a` in the blocks that `find_blocks` found, with zeros between them.
template <class Backend, Value T, Index I>
Buffer<T> fill_blocks(Backend backend, CsrView<const T, I> a, const BlockPattern<I>& blocks,
                      BlockShape shape);

/// The blocks of `a`, row by row, in the layout of `shape`.
template <class Backend, Value T, Index I>
Buffer<T> copy_blocks(Backend backend, const BlockRows<T, I>& a, BlockShape shape);

/// The blocks of `a`, summed within each group.
template <class Backend, Value T, Index I>
Buffer<T> sum_blocks(Backend backend, const BlockTriplets<T, I>& a, const Groups<I>& groups);

template <class Backend, Value T, Index I>
Csr<T, I> expand_blocks(Backend backend, const BlockRows<T, I>& a);

}  // namespace sparsa::portable
