// A set of columns that tells each column's rank, built by a block in shared memory without
// sorting.
//
// It is a bitmap of which only the occupied words are stored. The words of the level above say
// which those are, and so on up to a top level that is stored whole. A narrow or crowded range
// needs only the top, a plain bitmap; each further level takes one more pass over the columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "gpu/spgemm/bits.cuh"

namespace sparsa::gpu::product {

/// How many words of the level where each covers 2^shift keys reach up to `last_key`.
SPARSA_HOST_DEVICE constexpr std::uint32_t level_words(std::uint32_t last_key, int shift) {
  return (last_key >> shift) + 1;
}

/// The `shift` of the lowest level that has at most `most` words (4 or more) when stored
/// whole.
SPARSA_HOST_DEVICE constexpr int top_shift(std::uint32_t last_key, std::uint32_t most) {
  int shift = word_bits;
  while (level_words(last_key, shift) > most) shift += word_bits;
  return shift;
}

class Trie {
 public:
  static constexpr std::uint32_t bytes_per_word = 8;

  __device__ Trie(std::byte* shared, std::uint32_t capacity)
      : masks_(reinterpret_cast<std::uint32_t*>(shared)),
        children_(masks_ + capacity),
        capacity_(capacity) {}

  /// `for_each_chunk(visit)` passes every key, in any order and any number of times, to
  /// `visit(keys, exists)`, on all threads at once. Keys that do not exist repeat one that does.
  /// False if the words do not fit.
  template <class ForEachChunk>
  __device__ bool build(std::uint32_t last_key, int top, ForEachChunk for_each_chunk) {
    top_ = top;
    words_ = 0;
    size_ = level_words(last_key, top);
#pragma unroll 1
    for (int shift = top; shift > 0; shift -= word_bits) {
      const std::uint32_t first = words_;
      if (size_ > capacity_ - first) return false;
      words_ += size_;
      leaves_ = size_;
#pragma unroll 1
      for (std::uint32_t w = first + Block::rank(); w < words_; w += Block::size()) masks_[w] = 0;
      Block::sync();
      for_each_chunk([&](const auto& keys, const auto& exists) { mark(keys, exists, shift); });
      Block::sync();
      size_ = number_children(first);
    }
    return true;
  }

  /// The number of words on the lowest level.
  __device__ std::uint32_t leaves() const { return leaves_; }

  /// The number of distinct keys.
  __device__ std::uint32_t size() const { return size_; }

  template <int Count>
  __device__ void rank(const std::uint32_t (&keys)[Count], std::uint32_t (&ranks)[Count]) const {
    descend(keys, ranks, 0);
#pragma unroll
    for (std::uint32_t& node : ranks) node -= words_;
  }

  __device__ std::uint32_t key_of_rank(std::uint32_t rank) const {
    std::uint32_t key = 0;
    std::uint32_t node = words_ + rank;
    for (int shift = 0; shift < top_; shift += word_bits) {
      const std::uint32_t parent = segment_of(children_, 0U, words_, node);
      std::uint32_t mask = masks_[parent];
      for (std::uint32_t child = children_[parent]; child < node; ++child) mask &= mask - 1;
      key |= static_cast<std::uint32_t>(lowest_bit(mask)) << shift;
      node = parent;
    }
    return key | node << top_;
  }

  /// Writes out all keys in order, level by level, and returns which of the two arrays has them.
  /// Each has room for `size()`.
  __device__ const std::uint32_t* list_keys(std::uint32_t* one, std::uint32_t* other) const {
    std::uint32_t first = 0;
#pragma unroll 1
    for (int shift = top_; shift > 0; shift -= word_bits) {
      const std::uint32_t next_level = children_[first];
#pragma unroll 1
      for (std::uint32_t w = first + Block::rank(); w < next_level; w += Block::size()) {
        const std::uint32_t prefix = (shift == top_ ? w : one[w - first]) * word_columns;
        std::uint32_t* place = other + (children_[w] - next_level);
#pragma unroll 1
        for (std::uint32_t mask = masks_[w]; mask != 0; mask &= mask - 1)
          *place++ = prefix + lowest_bit(mask);
      }
      Block::sync();
      first = next_level;
      one = std::exchange(other, one);
    }
    return one;
  }

 private:
  /// The nodes of the keys on the level where each covers 2^level keys. Nodes are numbered level by
  /// level, the keys themselves last.
  template <int Count>
  __device__ void descend(const std::uint32_t (&keys)[Count], std::uint32_t (&nodes)[Count],
                          int level) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) nodes[i] = keys[i] >> top_;
#pragma unroll 1
    for (int shift = top_ - word_bits; shift >= level; shift -= word_bits) {
#pragma unroll
      for (int i = 0; i < Count; ++i)
        nodes[i] = children_[nodes[i]] + rank_in_word(masks_[nodes[i]], keys[i] >> shift);
    }
  }

  template <int Count>
  __device__ void mark(const std::uint32_t (&keys)[Count], const bool (&exists)[Count],
                       int level) const {
    std::uint32_t nodes[Count];
    descend(keys, nodes, level);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const std::uint32_t child = keys[i] >> (level - word_bits);
      // Above the leaves, neighbouring lanes often set the same bit, and would queue up for it.
      const bool is_first =
          level == word_bits || FullTeam::shuffle_up(child, 1) != child || FullTeam::rank() == 0;
      if (exists[i] && is_first) atomicOr(&masks_[nodes[i]], 1U << (child % word_columns));
    }
  }

  /// Numbers the children of the words from `first` on, and returns how many there are.
  __device__ std::uint32_t number_children(std::uint32_t first) {
    // An odd share keeps the threads on different banks.
    const std::uint32_t share =
        ((words_ - first + Block::size() - 1) >> highest_bit(Block::size())) | 1U;
    const std::uint32_t begin = lesser(first + Block::rank() * share, words_);
    const std::uint32_t end = lesser(begin + share, words_);
    std::uint32_t count = 0;
#pragma unroll 2
    for (std::uint32_t w = begin; w < end; ++w) count += __popc(masks_[w]);
    const Scan<std::uint32_t> scan = Block::scan(count);
    std::uint32_t child = words_ + scan.before;
#pragma unroll 2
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
  std::uint32_t leaves_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace sparsa::gpu::product
