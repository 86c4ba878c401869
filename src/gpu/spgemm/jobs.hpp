// What the passes of a product hand to each other.
#pragma once

#include <cstdint>
#include <type_traits>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"
#include "core/native.hpp"
#include "gpu/spgemm/routes.hpp"

namespace sparsa::gpu::product {

using Counter = unsigned long long;  // The 64-bit type that has atomics.

/// The totals that kernels add up on the device, and that the host reads between passes.
struct Tally {
  Counter tasks[route::end];
  std::uint32_t shared_bytes[route::end];  ///< The most that one task needs.
  Counter merged_rows;
  Counter unmerged_rows;
  Counter entries;  ///< Of C, once all rows are counted.

  // Of the undecided rows.
  Counter products;
  Counter log_products;  ///< In eighths of a bit.
  Counter a_entries;
  Counter most_pieces;

  Counter scattered_rows;  ///< That the mask kernel hands on.
  Counter pieces;
  Counter piece_products;
};

inline constexpr int most_scan_tiles = 1024;

/// All that a product needs zeroed.
struct Counters {
  Tally tally;
  Counter listed[route::end];  ///< Cursors into each route's list.
  Counter scan_tiles_taken;
  Counter scan_tile_sums[most_scan_tiles];  ///< Plus one, once known.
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

/// The rows of each sort class. Classes that share a kernel share a launch.
template <Index I>
struct SortedRows {
  Tasks<I> of_class[sort_class_count];
  /// Null, or where a plan keeps the order of each class's products: 16 bits a slot.
  std::uint32_t* orders[sort_class_count];

  /// Lanes are counted in whole blocks, whose size divides this.
  std::int64_t slots(int c) const {
    return round_up(of_class[c].count * sort_class(c).lanes, 256) * sort_class(c).items;
  }
};

/// 32 neighbouring columns: `index` is the column divided by 32.
struct alignas(8) Word {
  std::uint32_t index;
  std::uint32_t mask;
};

/// Where the words of one row of B are. It is loaded whole, so it has no padding left unwritten.
template <Index I>
struct alignas(2 * sizeof(I)) WordRow {
  using Half = std::conditional_t<sizeof(I) == 4, std::uint16_t, std::uint32_t>;

  I first;
  Half count;
  Half repeats;  ///< The row has the pattern of the row before it.
};

/// Neighbouring rows of C that have one pattern, recorded at the first of them.
struct alignas(8) Group {
  static constexpr std::uint32_t unsaved = UINT32_MAX;

  std::uint8_t rows;
  std::uint8_t parts : 7;  ///< The team splits into this many, each with sums of its own.
  bool is_urgent : 1;      ///< Long enough to hold up the rest, so it gets more threads.
  std::uint16_t words;
  std::uint32_t save;  ///< Where counting left the words, if they fitted.
};

/// What the mask kernels know of the operands and hand to each other.
template <Index I>
struct Masks {
  WordRow<I>* b_rows;
  Word* b_words;
  Group* groups;
  Word* saved_words;
  int words_per_save;
};

/// The entries of one row of C whose columns lie in [first_column, last_column].
template <Index I>
struct Piece {
  I row;
  I a_first;  ///< The row's entries in A.
  std::uint32_t a_entries;
  std::uint32_t first_entry;  ///< Counted from the start of the row.
  std::uint32_t entries;
  std::uint32_t first_column;
  std::uint32_t last_column;
  std::uint16_t words;  ///< No fewer than its columns fall into.
  std::uint16_t whole_row;
};

static_assert(std::has_unique_object_representations_v<WordRow<std::int32_t>> &&
              std::has_unique_object_representations_v<WordRow<std::int64_t>> &&
              std::has_unique_object_representations_v<Piece<std::int32_t>> &&
              std::has_unique_object_representations_v<Piece<std::int64_t>>);

/// Where the row lengths of C go: an array with a spare last element.
template <Index I>
struct Lengths {
  I* data;
  bool to_offsets;  ///< They are wanted as offsets, which may wrap around if C is too large.
};

/// The arguments of the kernels that find how long each row of C is.
template <Index I>
struct Counting {
  Pattern<I> a;
  Pattern<I> b;
  I* lengths;
  Route* routes;
  std::uint32_t* places;    ///< For each entry of A in a merged row: bit j, if it adds to entry j.
  std::uint32_t* products;  ///< Set for undecided rows.
  Counters* counters;
  int value_bytes;
  std::uint32_t piece_entries;  ///< The most that a piece has.
};

/// Where a plan keeps the place of each product in its piece.
struct PiecePlaces {
  std::uint16_t* places;
  Counter* starts;  ///< Of each piece.
};

/// The arguments of the kernels that write C.
template <class V, Index I>
struct Filling {
  NativeCsr<V, I> a;
  NativeCsr<V, I> b;
  const I* offsets;
  I* indices;
  V* values;
  bool has_pattern;          ///< The indices are there already, and only the values are wanted.
  bool wants_values = true;  ///< If not, a kernel may leave them out.
};

template <Value T, Index I>
using FillingOf = Filling<Native<Backend, T>, I>;

}  // namespace sparsa::gpu::product
