// How a piece of a scattered row uses shared memory. Counting routes pieces by its size.
#pragma once

#include <cstdint>

#include "gpu/spgemm/trie.cuh"

namespace sparsa::gpu::product {

inline constexpr int most_piece_threads = 512;

/// The more shared memory a piece takes, the more threads work on it, to keep the GPU occupied.
constexpr int piece_threads(std::uint32_t shared_bytes) {
  if (shared_bytes <= 12 * 1024) return 64;
  if (shared_bytes <= 24 * 1024) return 128;
  return shared_bytes <= 64 * 1024 ? 256 : most_piece_threads;
}

/// What each thread needs besides: a weight, and its part of a BlockExpansion.
constexpr int piece_staging_bytes(int value_bytes, int index_bytes) {
  return value_bytes + 16 + index_bytes;
}

/// Clearing and numbering a word costs a fraction of what one more pass costs for each entry.
SPARSA_HOST_DEVICE constexpr std::uint32_t most_top_words(std::uint32_t entries) {
  return lesser(2 * entries + 128, entries + 2560);
}

/// Once the sums are stored, their place serves to list the keys, which takes 8 bytes an entry.
SPARSA_HOST_DEVICE constexpr std::uint32_t piece_entry_bytes(int value_bytes) {
  return greater(value_bytes, 8);
}

/// The sums, and then the trie.
struct PieceLayout {
  std::uint32_t last_key;
  int top;
  std::uint32_t trie_words;
  std::uint32_t trie_at;
  std::uint32_t bytes;

  template <Index I>
  SPARSA_HOST_DEVICE constexpr PieceLayout(const Piece<I>& piece, int value_bytes)
      : last_key(piece.last_column - word_start(piece.first_column)),
        top(top_shift(last_key, most_top_words(piece.entries))),
        trie_words(level_words(last_key, top) + piece.words * (top / word_bits - 1)),
        trie_at(piece.entries * piece_entry_bytes(value_bytes)),
        bytes(trie_at + trie_words * Trie::bytes_per_word) {}
};

}  // namespace sparsa::gpu::product
