// Orders of triplets, by row and by entry, on the CPU.
#pragma once

#include <cstdint>

#include "core/backend.hpp"
#include "core/native.hpp"
#include "portable/grouping.hpp"

namespace sparsa::cpu {

/// There is at least one triplet.
template <Index I>
portable::ByRow<I> order_by_row(Backend backend, std::int64_t rows, const I* row_of,
                                const I* col_of, std::int64_t count);

/// Groups triplets by the entry of `positions` on which they fall.
template <Index I>
portable::Groups<I> group_by_position(Backend backend, Pattern<I> positions, const I* row_of,
                                      const I* col_of, std::int64_t count);

}  // namespace sparsa::cpu
