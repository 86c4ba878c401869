// A stable sort of triplets by row and then by column.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"

namespace sparsa::gpu {

template <Index I>
struct Positions {
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t count;
  const I* row_of;
  const I* col_of;
};

/// With `none` they are also free of duplicates.
enum class Disorder : std::uint8_t { none, within_rows, any };

/// Says `any` without looking, where a sort takes hardly longer than the wait for an answer.
template <Index I>
Disorder disorder_of(Backend backend, Positions<I> positions);

template <Index I>
struct SortedPositions {
  Buffer<I> rows;
  Buffer<I> cols;
  Buffer<I> order;    ///< Where each came from.
  Buffer<I> offsets;  ///< Where each row starts.
};

template <Index I>
SortedPositions<I> sort_positions(Backend backend, Positions<I> positions, Disorder disorder);

}  // namespace sparsa::gpu
