// What the passes of a product hand to each other.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"
#include "core/native.hpp"
#include "gpu/spgemm/routes.hpp"

namespace sparsa::gpu::product {

using Counter = unsigned long long;  // The 64-bit type that has atomics.

/// The totals that kernels add up on the device, and that the host reads in one copy.
struct Tally {
  Counter tasks[route::end];
  Counter listed[route::end];              ///< Cursors into each route's list.
  std::uint32_t shared_bytes[route::end];  ///< The most that one task needs.
  Counter merged_entries;
  Counter entries;
  Counter most_pieces;
  Counter pieces;
  Counter heavy_scattered_rows;
  Counter light_scattered_rows;
  Counter scattered_rows_taken;
};

/// The tasks (rows, or pieces of rows) of one launch.
template <Index I>
struct Tasks {
  const I* list;  ///< Null stands for 0, 1, 2 ...
  std::int64_t count;
  std::uint32_t shared_bytes;

  SPARSA_HOST_DEVICE I operator[](std::int64_t i) const {
    return list == nullptr ? static_cast<I>(i) : list[i];
  }
};

/// 32 neighbouring columns: `index` is the column divided by 32.
struct alignas(8) Word {
  std::uint32_t index;
  std::uint32_t mask;
};

/// The rows of B as words. A row's words start where its entries do.
struct WordRows {
  const Word* words;
  const std::uint16_t* counts;
  const bool* repeats;  ///< Whether a row has the pattern of the row before it.
};

/// Neighbouring rows of C that have one pattern, recorded at the first of them.
struct Group {
  std::uint16_t rows;
  std::uint16_t words;
};

/// The entries of one row of C whose columns lie in [first_column, last_column].
template <Index I>
struct Piece {
  I row;
  std::uint32_t first_entry;  ///< Counted from the start of the row.
  std::uint32_t entries;
  std::uint32_t first_column;
  std::uint32_t last_column;
  bool whole_row;
};

/// The arguments of the kernels that find how long each row of C is.
template <Index I>
struct Counting {
  Pattern<I> a;
  Pattern<I> b;
  I* lengths;
  Route* routes;
  std::uint32_t* products;  ///< Set for undecided rows.
  Tally* tally;
  int value_bytes;
  std::uint32_t piece_entries;  ///< The most that a piece has.
};

/// The arguments of the kernels that write C.
template <class V, Index I>
struct Filling {
  NativeCsr<V, I> a;
  NativeCsr<V, I> b;
  const I* offsets;
  I* indices;
  V* values;
  bool has_pattern;  ///< The indices are there already, and only the values are wanted.
};

template <Value T, Index I>
using FillingOf = Filling<Native<Backend, T>, I>;

}  // namespace sparsa::gpu::product
