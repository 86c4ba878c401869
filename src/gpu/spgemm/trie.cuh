// A set of columns that tells each column's rank, built by a block in shared memory without
// sorting.
//
// It is a bitmap of which only the occupied words are stored. The words of the level above say
// which those are, and so on up to a top level that is stored whole. A narrow or crowded range
// needs only the top, a plain bitmap; each further level takes one more pass over the columns.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/spgemm/bits.cuh"

namespace sparsa::gpu::product {

/// How many words of the level where each covers 2^shift keys reach up to `last_key`.
SPARSA_HOST_DEVICE constexpr std::uint32_t level_words(std::uint32_t last_key, int shift) {
  return (last_key >> shift) + 1;
}

/// The `shift` of the lowest level that has at most `most_words` words (4 or more) when stored
/// whole.
SPARSA_HOST_DEVICE constexpr int top_shift(std::uint32_t last_key, std::uint32_t most_words) {
  int shift = word_bits;
  while (level_words(last_key, shift) > most_words) shift += word_bits;
  return shift;
}

class Trie {
 public:
  static constexpr std::uint32_t bytes_per_word = 8;

  __device__ Trie(std::byte* shared, std::uint32_t capacity)
      : masks_(reinterpret_cast<std::uint32_t*>(shared)),
        children_(masks_ + capacity),
        capacity_(capacity) {}

  /// `for_each_key(visit)` passes every key, in any order and any number of times, to `visit`.
  /// False if the words do not fit.
  template <class ForEachKey>
  __device__ bool build(std::uint32_t last_key, int top, ForEachKey for_each_key) {
    top_ = top;
    words_ = 0;
    size_ = level_words(last_key, top);
    for (int shift = top; shift > 0; shift -= word_bits) {
      const std::uint32_t first = words_;
      if (size_ > capacity_ - first) return false;
      words_ += size_;
      for (std::uint32_t w = first + Block::rank(); w < words_; w += Block::size()) masks_[w] = 0;
      Block::sync();
      for_each_key([&](std::uint32_t key) {
        atomicOr(&masks_[descend(key, shift)], 1U << ((key >> (shift - word_bits)) % word_columns));
      });
      Block::sync();
      size_ = number_children(first);
    }
    return true;
  }

  /// The number of distinct keys.
  __device__ std::uint32_t size() const { return size_; }

  __device__ std::uint32_t rank(std::uint32_t key) const { return descend(key, 0) - words_; }

  __device__ std::uint32_t key_of_rank(std::uint32_t rank) const {
    std::uint32_t key = 0;
    std::uint32_t node = words_ + rank;
    for (int shift = 0; shift < top_; shift += word_bits) {
      const std::uint32_t parent = segment_of(children_, 0U, words_, node);
      std::uint32_t mask = masks_[parent];
      for (std::uint32_t child = children_[parent]; child < node; ++child) mask &= mask - 1;
      key |= static_cast<std::uint32_t>(__ffs(static_cast<int>(mask)) - 1) << shift;
      node = parent;
    }
    return key | node << top_;
  }

 private:
  /// The node of `key` on the level where each covers 2^level keys. Nodes are numbered level by
  /// level, the keys themselves last.
  __device__ std::uint32_t descend(std::uint32_t key, int level) const {
    std::uint32_t node = key >> top_;
    for (int shift = top_ - word_bits; shift >= level; shift -= word_bits) {
      node = children_[node] + rank_in_word(masks_[node], key >> shift);
    }
    return node;
  }

  /// Numbers the children of the words from `first` on, and returns how many there are.
  __device__ std::uint32_t number_children(std::uint32_t first) {
    // An odd share keeps the threads on different banks.
    const std::uint32_t share = ceil_div(words_ - first, Block::size()) | 1U;
    const std::uint32_t begin = lesser(first + Block::rank() * share, words_);
    const std::uint32_t end = lesser(begin + share, words_);
    std::uint32_t count = 0;
    for (std::uint32_t w = begin; w < end; ++w) count += __popc(masks_[w]);
    const Scan<std::uint32_t> scan = Block::scan(count);
    std::uint32_t child = words_ + scan.before;
    for (std::uint32_t w = begin; w < end; ++w) {
      children_[w] = child;
      child += __popc(masks_[w]);
    }
    Block::sync();
    return scan.total;
  }

  std::uint32_t* masks_;
  std::uint32_t* children_;  // The node of each word's first set bit.
  std::uint32_t capacity_;
  int top_ = word_bits;
  std::uint32_t words_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace sparsa::gpu::product
