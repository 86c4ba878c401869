// The pattern of blocks over a pattern of scalars, on the CPU.
#pragma once

#include "core/backend.hpp"
#include "portable/block_patterns.hpp"

namespace sparsa::cpu {

/// The blocks that hold an entry of `a`.
template <Index I>
portable::BlockPattern<I> find_blocks(Backend backend, Pattern<I> a, BlockShape shape);

}  // namespace sparsa::cpu
