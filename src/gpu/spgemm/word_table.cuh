// The pattern of one row of C as a hash table of words, in shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/spgemm/bits.cuh"
#include "gpu/spgemm/team_expansion.cuh"

namespace sparsa::gpu::product {

inline constexpr int most_group_rows = 3;

/// No row at a multiple of this counts as a repeat, which bounds the search for a run's start.
inline constexpr int repeat_period = 192;

class WordTable {
 public:
  static constexpr std::uint32_t vacant = UINT32_MAX;

  SPARSA_HOST_DEVICE static constexpr std::uint32_t bytes(int slot_bits) {
    return sizeof(Word) << slot_bits;
  }

  __device__ WordTable(std::byte* shared, int slot_bits)
      : words_(reinterpret_cast<Word*>(shared)), slot_bits_(slot_bits) {}

  __device__ Word operator[](int slot) const { return words_[slot]; }
  __device__ void vacate(int slot) const { words_[slot] = {vacant, 0}; }

  template <class AnyTeam>
  __device__ void clear() const {
#pragma unroll 2
    for (int slot = AnyTeam::rank(); slot < (1 << slot_bits_); slot += AnyTeam::size())
      vacate(slot);
  }

  __device__ int home(std::uint32_t index) const {
    return static_cast<int>((index * golden_ratio) >> (32 - slot_bits_));
  }

  /// A search under way. Its stride grows, so that words do not pile up in runs.
  struct Probe {
    int slot;
    int stride;
  };

  struct Found : Probe {
    Word word;
  };

  /// The slot that has the word or, if it may be absent, the vacant one where the search ends.
  template <bool MayBeAbsent = false>
  __device__ Found find(std::uint32_t index) const {
    int slot = home(index);
    Word word = words_[slot];
    int stride = 0;
    while (word.index != index && (!MayBeAbsent || word.index != vacant)) {
      slot = after(slot, ++stride);
      word = words_[slot];
    }
    return {{slot, stride}, word};
  }

  struct Claim {
    int slot;
    bool is_new;
  };

  /// The word's slot, from `probe` on, which it gets if it has none. There must be room.
  __device__ Claim claim(std::uint32_t index, Probe probe) const {
    int slot = probe.slot;
    std::uint32_t found = atomicCAS(&words_[slot].index, vacant, index);
    while (found != vacant && found != index) {
      slot = after(slot, ++probe.stride);
      found = atomicCAS(&words_[slot].index, vacant, index);
    }
    return {slot, found == vacant};
  }

  __device__ void add_columns(int slot, std::uint32_t mask) const {
    atomicOr(&words_[slot].mask, mask);
  }

  __device__ Claim insert(Word word) const {
    const Claim claimed = claim(word.index, {home(word.index), 0});
    add_columns(claimed.slot, word.mask);
    return claimed;
  }

 private:
  __device__ int after(int slot, int stride) const {
    return (slot + stride) & ((1 << slot_bits_) - 1);
  }

  Word* words_;
  int slot_bits_;
};

/// Whether entry k of a row of A that starts at `first` refers to a row of B, `b_row`, with the
/// same pattern as the entry before it does.
template <Index I>
__device__ bool repeats_last_entry(const I* a_indices, WordRow<I> b_row, I first, I k) {
  return b_row.repeats != 0 && k > first && a_indices[k - 1] + 1 == a_indices[k];
}

inline constexpr int words_in_flight = 2;

/// Calls `visit(words)` on all lanes of a FullTeam, with a few words each, until they have seen
/// those of the rows of B that 32 entries of `row`, from its entry `batch` on, refer to. Spare
/// lanes get the last word with no columns. Gives up, with false, when `visit` returns false or a
/// row of B alone has too many words.
template <Index I, class Visit>
__device__ bool for_each_word(Pattern<I> a, const Masks<I>& masks, I row, int batch,
                              TeamExpansion<I>& expansion, Visit visit) {
  const I first = a.offsets[row];
  WordRow<I> b_row{};
  if (batch + FullTeam::rank() < a.offsets[row + 1] - first) {
    const I k = first + batch + FullTeam::rank();
    b_row = masks.b_rows[a.indices[k]];
    if (repeats_last_entry(a.indices, b_row, first, k)) b_row.count = 0;
  }
  if (FullTeam::any(b_row.count > most_words)) return false;
  return expansion.assign(b_row.first, b_row.count)
      .template for_each_chunk<words_in_flight>([&](const auto& items) {
        Word words[words_in_flight];
#pragma unroll
        for (int i = 0; i < words_in_flight; ++i) words[i] = masks.b_words[items[i].position];
#pragma unroll
        for (int i = 0; i < words_in_flight; ++i)
          words[i].mask = items[i].exists ? words[i].mask : 0;
        return visit(words);
      });
}

}  // namespace sparsa::gpu::product
