// The index arrays of conversions between scalars and blocks.
#pragma once

#include <cstdint>

#include <sparsa/blocked_view.hpp>
#include <sparsa/buffer.hpp>

#include "core/native.hpp"

namespace sparsa::portable {

template <Index I>
struct BlockPattern {
  Buffer<I> offsets;
  Buffer<I> indices;
};

/// A quick bound from below on the blocks that hold an entry of `a`.
template <class Backend, Index I>
std::int64_t fewest_blocks(Backend backend, Pattern<I> a, BlockShape shape);

/// The offsets of the scalar rows of a pattern of blocks.
template <class Backend, Index I>
Buffer<I> scalar_offsets(Backend backend, Pattern<I> blocks, BlockShape shape);

}  // namespace sparsa::portable
