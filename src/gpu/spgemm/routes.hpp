// Which kernel computes which row of C = A * B. docs/spgemm.md explains the methods.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

namespace sparsa::gpu::product {

/// Columns are grouped into words of 32, each held as a bit mask.
inline constexpr int word_bits = 5;
inline constexpr std::uint32_t word_columns = 1U << word_bits;

/// The longest row of A that one thread merges. Its row of C may have up to 32 entries.
inline constexpr int merge_ways = 8;

/// A sorted row has `lanes * items` slots for its products.
struct SortClass {
  int lanes;
  int items;

  SPARSA_HOST_DEVICE constexpr int slots() const { return lanes * items; }
};

inline constexpr int sort_class_count = 7;

SPARSA_HOST_DEVICE constexpr SortClass sort_class(int index) {
  constexpr SortClass classes[sort_class_count] = {{4, 8},  {8, 8},   {16, 8}, {16, 12},
                                                   {32, 8}, {32, 12}, {32, 16}};
  return classes[index];
}

/// A sort key has 32 bits: the slot, and above it the column, counted from the row's first.
inline constexpr int key_slot_bits = 9;
inline constexpr std::int64_t sort_span = (std::int64_t{1} << (32 - key_slot_bits)) - 1;

/// Rows whose columns fall into more words than this are scattered, and go to the trie.
inline constexpr int most_words = 352;

/// Longer rows are counted in classes of up to 1024, 4096, 16384 and any number of products.
inline constexpr int work_class_count = 4;

SPARSA_HOST_DEVICE constexpr std::uint32_t most_products(int work_class) {
  return 1024U << (2 * work_class);
}

SPARSA_HOST_DEVICE constexpr int work_class(std::uint32_t products) {
  int index = 0;
  while (index + 1 < work_class_count && products > most_products(index)) ++index;
  return index;
}

/// Kernels that size their shared memory by the row are launched once for each size class, so that
/// small rows keep a high occupancy. The classes are 3, 4, 6, 8, 12 ... KB, and the last is open.
inline constexpr int size_class_count = 11;

SPARSA_HOST_DEVICE constexpr int size_class(std::uint32_t shared_bytes) {
  int index = 0;
  while (index + 1 < size_class_count &&
         shared_bytes > ((3072U + 1024U * (index % 2)) << (index / 2))) {
    ++index;
  }
  return index;
}

using Route = std::uint8_t;

namespace route {
inline constexpr Route none = 0;  ///< Empty, or computed along with another row.
inline constexpr Route merge = 1;
inline constexpr Route sort = 2;  ///< Plus the sort class.
inline constexpr Route spill = sort + sort_class_count;
inline constexpr Route undecided = spill + 1;  ///< Plus the work class, as for the next.
inline constexpr Route scattered = undecided + work_class_count;  ///< Found not to suit masks.
inline constexpr Route mask =
    scattered + work_class_count;  ///< Plus the size class, as for the next two.
inline constexpr Route mask_group = mask + size_class_count;
inline constexpr Route trie = mask_group + size_class_count;
inline constexpr Route end = trie + size_class_count;
}  // namespace route

}  // namespace sparsa::gpu::product
