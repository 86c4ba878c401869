// Bit masks as sets of columns.
#pragma once

#include <cstdint>

#include "gpu/runtime/team.cuh"
#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

__device__ inline std::uint32_t bits_below(std::uint32_t bit) { return (1U << bit) - 1; }

/// How many columns of `mask` precede `column`, of which only the place in its word counts.
__device__ inline int rank_in_word(std::uint32_t mask, std::uint32_t column) {
  return __popc(mask & bits_below(column % word_columns));
}

template <class Column>
__device__ Word word_of(Column column) {
  const auto bits = static_cast<std::uint32_t>(column);
  return {bits >> word_bits, 1U << (bits % word_columns)};
}

__device__ constexpr Word no_word() { return {UINT32_MAX, 0}; }

struct PackedWord {
  Word word;              ///< Empty, except on the last lane of each word.
  std::uint32_t holders;  ///< Those lanes.
};

/// Unites the ascending columns that a FullTeam's lanes hold, one each or `no_word`, into words.
__device__ inline PackedWord pack_lanes(Word column) {
  const int lane = FullTeam::rank();
  const bool is_last =
      FullTeam::shuffle(column.index, lane + 1) != column.index || lane + 1 == FullTeam::size();
  const std::uint32_t holders = FullTeam::ballot(is_last && column.mask != 0);
  // The bits of one word are distinct, so their union is a difference of running sums.
  const std::uint32_t through = FullTeam::inclusive_sum(column.mask);
  const std::uint32_t earlier = holders & bits_below(lane);
  const std::uint32_t before =
      FullTeam::shuffle(through, 31 - __clz(static_cast<int>(earlier | 1U)));
  const bool holds = (holders >> lane & 1U) != 0;
  return {{column.index, holds ? through - (earlier != 0 ? before : 0) : 0}, holders};
}

}  // namespace sparsa::gpu::product
