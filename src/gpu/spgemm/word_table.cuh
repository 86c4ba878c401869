// The pattern of one row of C as a hash table of words, in shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/spgemm/bits.cuh"
#include "gpu/spgemm/expansion.cuh"

namespace sparsa::gpu::product {

/// Rows with more words than this are scattered, and go to the trie.
inline constexpr int most_words = 352;
inline constexpr int most_table_bits = 9;

inline constexpr int most_group_rows = 3;

/// No row at a multiple of this counts as a repeat, which bounds the search for a run's start.
inline constexpr int repeat_period = 192;

class WordTable {
 public:
  static constexpr std::uint32_t vacant = UINT32_MAX;

  struct alignas(8) Columns {
    std::uint32_t mask;
    std::uint32_t before;  ///< How many columns of the row lie in lower words.
  };

  SPARSA_HOST_DEVICE static constexpr std::uint32_t bytes(int slot_bits) {
    return (sizeof(std::uint32_t) + sizeof(Columns)) << slot_bits;
  }

  __device__ WordTable(std::byte* shared, int slot_bits)
      : columns_(reinterpret_cast<Columns*>(shared)),
        indices_(reinterpret_cast<std::uint32_t*>(columns_ + (1 << slot_bits))),
        slot_bits_(slot_bits) {}

  __device__ int slots() const { return 1 << slot_bits_; }
  __device__ std::uint32_t index(int slot) const { return indices_[slot]; }
  __device__ Columns& columns(int slot) const { return columns_[slot]; }

  template <class AnyTeam>
  __device__ void clear() const {
    for (int slot = AnyTeam::rank(); slot < slots(); slot += AnyTeam::size()) {
      indices_[slot] = vacant;
      columns_[slot].mask = 0;
    }
  }

  struct Growth {
    int slot;
    bool new_word;
    int new_columns;
  };

  /// There must be room.
  __device__ Growth insert(Word word) const {
    for (int slot = home(word.index);; slot = after(slot)) {
      const std::uint32_t found = atomicCAS(&indices_[slot], vacant, word.index);
      if (found == vacant || found == word.index) {
        return {slot, found == vacant,
                __popc(word.mask & ~atomicOr(&columns_[slot].mask, word.mask))};
      }
    }
  }

  /// The slot of a word that is in the table.
  __device__ int find(std::uint32_t index) const {
    int slot = home(index);
    while (indices_[slot] != index) slot = after(slot);
    return slot;
  }

  /// The place in the row of a column that is in the table, once `before` is set.
  __device__ int rank(std::uint32_t column) const {
    const Columns found = columns_[find(column >> word_bits)];
    return static_cast<int>(found.before) + rank_in_word(found.mask, column);
  }

 private:
  __device__ int home(std::uint32_t index) const {
    return static_cast<int>((index * 0x9E3779B1U) >> (32 - slot_bits_));
  }
  __device__ int after(int slot) const { return (slot + 1) & (slots() - 1); }

  Columns* columns_;
  std::uint32_t* indices_;
  int slot_bits_;
};

/// Whether entry k of a row of A that starts at `first` refers to a row of B with the same pattern
/// as the entry before it does.
template <Index I>
__device__ bool repeats_last_entry(Pattern<I> a, WordRows b_words, I first, I k) {
  return k > first && b_words.repeats[a.indices[k]] && a.indices[k - 1] + 1 == a.indices[k];
}

/// Calls `visit(words)` on all the team's threads, with a few words each (some may be empty), until
/// they have seen those of every row of B that `row` refers to. Gives up, with false, when `visit`
/// returns false or a row of B alone has too many words.
template <class AnyTeam, Index I, class Visit>
__device__ bool for_each_word(Pattern<I> a, Pattern<I> b, WordRows b_words, I row,
                              std::byte* shared, Visit visit) {
  constexpr int loads_in_flight = 3;
  Expansion<AnyTeam, I> expansion(shared);
  const I first = a.offsets[row];
  const auto entries = static_cast<std::uint32_t>(a.offsets[row + 1] - first);
  bool going = true;
  for (std::uint32_t e = AnyTeam::rank(); going && e - AnyTeam::rank() < entries;
       e += AnyTeam::size()) {
    I source = 0;
    std::uint32_t count = 0;
    if (e < entries) {
      const I b_row = a.indices[first + e];
      source = b.offsets[b_row];
      count = b_words.counts[b_row];
      if (repeats_last_entry<I>(a, b_words, first, first + e)) count = 0;
    }
    if (AnyTeam::any(count > most_words)) return false;
    expansion.assign(source, count);
    expansion.template for_each_chunk<loads_in_flight>([&](const auto& items, std::uint32_t) {
      Word words[loads_in_flight];
#pragma unroll
      for (int i = 0; i < loads_in_flight; ++i)
        words[i] = items[i] ? b_words.words[items[i].position] : Word{};
      going = visit(words);
      return going;
    });
  }
  return going;
}

}  // namespace sparsa::gpu::product
