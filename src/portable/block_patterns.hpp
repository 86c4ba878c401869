// The index arrays of conversions between scalars and blocks.
#pragma once

#include <cstdint>

#include <sparsa/blocked_view.hpp>
#include <sparsa/buffer.hpp>

#include "core/native.hpp"
#include "portable/grouping.hpp"

namespace sparsa::portable {

template <Index I>
struct BlockPattern {
  Buffer<I> offsets;
  Buffer<I> indices;
};

/// The blocks that hold an entry of `a`.
template <class Backend, Index I>
BlockPattern<I> find_blocks(Backend backend, Pattern<I> a, BlockShape shape);

template <class Backend, Index I>
std::int64_t count_blocks(Backend backend, Pattern<I> a, BlockShape shape);

/// The offsets of the scalar rows of a pattern of blocks.
template <class Backend, Index I>
Buffer<I> scalar_offsets(Backend backend, Pattern<I> blocks, BlockShape shape);

/// Groups triplets by the entry of `positions` on which they fall.
template <class Backend, Index I>
Groups<I> group_by_position(Backend backend, Pattern<I> positions, const I* row_of, const I* col_of,
                            std::int64_t count);

}  // namespace sparsa::portable
