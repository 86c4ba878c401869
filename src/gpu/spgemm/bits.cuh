// Bit masks as sets of columns.
#pragma once

#include <cstdint>

#include "gpu/runtime/team.cuh"
#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

__device__ inline std::uint32_t bits_below(std::uint32_t bit) { return (1U << bit) - 1; }

__device__ inline std::uint32_t bits_through(std::uint32_t bit) { return UINT32_MAX >> (31 - bit); }

__device__ inline int lowest_bit(std::uint32_t bits) {
  return static_cast<int>(__ffs(static_cast<int>(bits))) - 1;
}
__device__ inline int highest_bit(std::uint32_t bits) { return 31 - __clz(static_cast<int>(bits)); }

/// The top bits of a multiple of this are a hash that spreads evenly spaced keys evenly.
inline constexpr std::uint32_t golden_ratio = 0x9E3779B1;

/// How many columns of `mask` precede `column`, of which only the place in its word counts.
__device__ inline int rank_in_word(std::uint32_t mask, std::uint32_t column) {
  return __popc(mask & bits_below(column % word_columns));
}

SPARSA_HOST_DEVICE constexpr std::uint32_t word_start(std::uint32_t column) {
  return column / word_columns * word_columns;
}

template <class Column>
__device__ Word word_of(Column column) {
  const auto bits = static_cast<std::uint32_t>(column);
  return {bits >> word_bits, 1U << (bits % word_columns)};
}

}  // namespace sparsa::gpu::product
