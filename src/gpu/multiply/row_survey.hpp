// What the kernels for even rows need to know of an owner's pattern. Each is found once and kept.
#pragma once

#include <cstdint>
#include <memory>

#include <sparsa/buffer.hpp>
#include <sparsa/pattern_analysis.hpp>

#include "core/backend.hpp"
#include "core/native.hpp"

namespace sparsa::gpu {

template <Index I>
I longest_row_of(Pattern<I> a, const detail::PatternAnalysis& analysis);

inline constexpr int most_rows_in_group = 4;

/// Neighbouring rows with the same columns, as the unknowns of one node have. A product with
/// several columns reads each row of X once for all of them.
template <Index I>
struct RowGroups {
  int height = 1;    ///< The most rows that a group has.
  Buffer<I> starts;  ///< Empty if the height is 1.
};

template <Index I>
std::shared_ptr<const RowGroups<I>> row_groups_of(Pattern<I> a,
                                                  const detail::PatternAnalysis& analysis);

}  // namespace sparsa::gpu
