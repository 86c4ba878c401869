// The rows of a pattern as bit masks, 64 columns to a word. Where columns come in clusters, the
// union of such rows takes several times fewer steps than that of their lists.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/native.hpp"

namespace sparsa::cpu {

using Word = std::uint64_t;

template <Index I>
constexpr I word_of(I column) {
  return column >> 6;
}

template <Index I>
constexpr Word bit_of(I column) {
  return Word{1} << (column & 63);
}

/// Words an entry, from evenly spaced pairs of neighbours.
template <Index I>
double sample_words_per_entry(Pattern<I> b);

template <Index I>
struct RowMasks {
  /// Empty unless the masks are enough fewer than the entries to pay off over `products`.
  static RowMasks if_worthwhile(Pattern<I> b, std::int64_t products);

  bool empty() const { return offsets.empty(); }

  Buffer<I> offsets;
  Buffer<I> words;
  Buffer<Word> bits;
};

}  // namespace sparsa::cpu
