// The innermost loops of a product of block matrices.
#pragma once

#include <cstdint>

namespace sparsa::cpu {

struct BlockSides {
  std::int64_t rows;
  std::int64_t inner;
  std::int64_t cols;
};

/// Adds `a` times block q of the `count` at `b` to block `targets[q]` of `c`. All are row-major.
template <class V>
using BlockLoop = void (*)(BlockSides sides, const V* a, const V* b, std::int64_t count, V* c,
                           const std::int64_t* targets);

/// The fastest for these sides on this processor.
template <class V>
BlockLoop<V> block_loop(BlockSides sides);

}  // namespace sparsa::cpu
