// The pattern that a group of rows of C share, as the mask kernel holds it in shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/spgemm/mask_layout.cuh"

namespace sparsa::gpu::product {

template <class V, Index I>
struct MaskFilling : Filling<V, I> {
  Tasks<I> rows;
  Masks<I> masks;
};

template <class AnyTeam, class V, Index I>
class GroupPattern {
 public:
  __device__ GroupPattern(const MaskFilling<V, I>& job, I row, Group group, MaskLayout layout,
                          std::byte* shared)
      : job_(job),
        row_(row),
        group_(group),
        layout_(layout),
        shared_(shared),
        table_(shared + layout.table_at, layout.slot_bits) {}

  /// Ends with a barrier.
  __device__ void build() const {
    table_.clear<AnyTeam>();
    if (group_.save != Group::unsaved) {
      load_words();
    } else {
      find_words();
    }
    AnyTeam::sync();
    place_words();
    AnyTeam::sync();
  }

  /// In order, if the job wants them. They lie where the sums will.
  __device__ std::uint32_t* columns() const {
    return reinterpret_cast<std::uint32_t*>(list() + group_.words + 2);
  }

  __device__ int place_of(std::uint32_t column) const {
    const WordTable::Found found = table_.find(column >> word_bits);
    return starts()[found.slot] + rank_in_word(found.word.mask, column);
  }

 private:
  /// A word of the row, with the number of its columns.
  struct alignas(8) Listed {
    std::uint32_t index;
    std::uint32_t columns;
  };

  __device__ Listed* list() const { return reinterpret_cast<Listed*>(shared_); }
  __device__ std::uint16_t* starts() const {
    return reinterpret_cast<std::uint16_t*>(shared_ + layout_.starts_at);
  }

  /// Fills the table and the list with the words that counting saved.
  __device__ void load_words() const {
    const Word* const saved =
        job_.masks.saved_words + std::int64_t{group_.save} * job_.masks.words_per_save;
    if (AnyTeam::rank() == 0) list()[group_.words] = {UINT32_MAX, 0};
    AnyTeam::sync();
    for (int w = AnyTeam::rank(); w < group_.words; w += AnyTeam::size()) {
      const Word word = saved[w];
      table_.insert(word);
      list()[w] = {word.index, static_cast<std::uint32_t>(__popc(word.mask))};
    }
  }

  /// Fills the table and the list from the words of B, as counting did.
  __device__ void find_words() const {
    std::uint32_t* const listed = &list()[group_.words + 1].index;
    if (AnyTeam::rank() == 0) {
      list()[group_.words] = {UINT32_MAX, 0};
      *listed = 0;
    }
    AnyTeam::sync();
    auto* const expansions = reinterpret_cast<TeamExpansion<I>*>(shared_ + layout_.staging_at);
    const int team = AnyTeam::rank() / FullTeam::size();
    for (int batch = team * FullTeam::size(); batch < job_.a.length(row_);
         batch += AnyTeam::size()) {
      for_each_word<I>(job_.a, job_.masks, row_, batch, expansions[team], [&](const auto& words) {
        for (const Word word : words) {
          if (word.mask != 0 && table_.insert(word).is_new)
            list()[atomicAdd(listed, 1U)].index = word.index;
        }
        return true;
      });
    }
    AnyTeam::sync();
    for (int w = AnyTeam::rank(); w < group_.words; w += AnyTeam::size()) {
      list()[w].columns = __popc(table_.find(list()[w].index).word.mask);
    }
  }

  /// Finds how many columns precede each word, and writes the columns out in order. There are few
  /// words, so comparing every pair is quicker than sorting. The list is read two words at a time.
  __device__ void place_words() const {
    for (int w = AnyTeam::rank(); w < group_.words; w += AnyTeam::size()) {
      const std::uint32_t index = list()[w].index;
      std::uint32_t before = 0;
#pragma unroll 4
      for (int other = 0; other < group_.words; other += 2) {
        const uint4 pair = *reinterpret_cast<const uint4*>(list() + other);
        if (pair.x < index) before += pair.y;
        if (pair.z < index) before += pair.w;
      }
      const WordTable::Found found = table_.find(index);
      starts()[found.slot] = static_cast<std::uint16_t>(before);
      if (job_.has_pattern) continue;
#pragma unroll 1
      for (std::uint32_t mask = found.word.mask; mask != 0; mask &= mask - 1) {
        columns()[before++] = index * word_columns + lowest_bit(mask);
      }
    }
  }

  const MaskFilling<V, I>& job_;
  I row_;
  Group group_;
  MaskLayout layout_;
  std::byte* shared_;
  WordTable table_;
};

}  // namespace sparsa::gpu::product
