// How a piece of a scattered row uses shared memory. Counting routes pieces by its size.
#pragma once

#include <cstdint>

#include "gpu/spgemm/expansion.cuh"
#include "gpu/spgemm/trie.cuh"

namespace sparsa::gpu::product {

/// The more shared memory a piece takes, the more threads work on it, to keep the GPU occupied.
SPARSA_HOST_DEVICE constexpr int piece_threads(std::uint32_t shared_bytes) {
  if (shared_bytes <= 24 * 1024) return 128;
  return shared_bytes <= 48 * 1024 ? 256 : 512;
}

/// The sums, the columns and the trie, and last a staging area that depends on the launch.
struct PieceLayout {
  int top;
  std::uint32_t trie_words = 0;
  std::uint32_t columns_at;
  std::uint32_t trie_at;
  std::uint32_t staging_at = 0;

  SPARSA_HOST_DEVICE constexpr PieceLayout(std::uint32_t entries, std::uint32_t last_key,
                                           int value_bytes)
      : top(top_shift(last_key, entries + entries / 2 + 128)),
        columns_at(entries * value_bytes),
        trie_at(columns_at + entries * sizeof(std::uint32_t)) {
    trie_words = level_words(last_key, top) + entries * (top / word_bits - 1);
    staging_at = round_up(trie_at + trie_words * Trie::bytes_per_word, 16);
  }
};

/// The weight of each segment, and the segments.
SPARSA_HOST_DEVICE constexpr std::uint32_t piece_staging_bytes(int threads, int value_bytes,
                                                               int index_bytes) {
  return threads * value_bytes + expansion_bytes(threads, index_bytes);
}

}  // namespace sparsa::gpu::product
