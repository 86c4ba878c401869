// How a group of rows uses shared memory in the mask kernel. Counting routes rows by its size.
#pragma once

#include <cstdint>

#include "gpu/spgemm/word_table.cuh"

namespace sparsa::gpu::product {

/// The more shared memory a group takes, the more threads work on it, to keep the GPU occupied.
SPARSA_HOST_DEVICE constexpr int mask_threads(std::uint32_t shared_bytes) {
  if (shared_bytes <= 6 * 1024) return 32;
  if (shared_bytes <= 12 * 1024) return 64;
  return shared_bytes <= 48 * 1024 ? 128 : 256;
}

inline constexpr std::uint32_t urgent_bytes = 13 * 1024;
static_assert(mask_threads(urgent_bytes) == 128);

/// One entry of A, staged for the whole team: its row of B, and its value in each row of the group.
template <int Rows, class V, Index I>
struct alignas(16) StagedEntry {
  I first;
  std::uint32_t length_and_run;  ///< In the low two bits: how many entries are taken at once.
  V weight[Rows];
};

/// The staging area is last, and takes what the launch's team size needs.
struct MaskLayout {
  int slot_bits;
  std::uint32_t table_at;
  std::uint32_t starts_at;  ///< For each slot, how many columns of the row lie in lower words.
  std::uint32_t staging_at;

  __device__ MaskLayout(Group group, std::uint32_t length, int value_bytes) {
    slot_bits = 32 - __clz(group.words * (group.words <= 64 ? 3 : 2) + 8);
    // The sums come first. Until they are needed, their place holds the words and the columns.
    const std::uint32_t sums = group.parts * group.rows * length * value_bytes;
    const std::uint32_t pattern = (group.words + 2) * sizeof(Word) + length * sizeof(std::uint32_t);
    table_at = round_up(greater(sums, pattern), 16);
    starts_at = table_at + WordTable::bytes(slot_bits);
    staging_at = greater<std::uint32_t>(starts_at + (sizeof(std::uint16_t) << slot_bits),
                                        group.is_urgent ? urgent_bytes : 0);
  }
};

SPARSA_HOST_DEVICE constexpr std::uint32_t mask_staging_bytes(int threads, bool grouped,
                                                              int value_bytes, int index_bytes) {
  const int weights = (grouped ? most_group_rows : 1) * value_bytes;
  return threads * round_up(round_up(index_bytes + 4, value_bytes) + weights, 16);
}

}  // namespace sparsa::gpu::product
