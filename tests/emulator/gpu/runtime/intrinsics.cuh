// Stands in for src/gpu/runtime/intrinsics.cuh.
#pragma once

#include <cstddef>
#include <cstdint>

#include "emulator/hardware.hpp"
#include "emulator/language.hpp"
#include "emulator/shared_memory.hpp"

namespace sparsa::gpu {

using LaneMask = std::uint64_t;

inline int warp_size() { return emulator::lanes_in_warp; }

inline std::uint32_t shuffle_word(LaneMask members, std::uint32_t word, int source, int width) {
  const unsigned group = threadIdx.x & (warp_size() - 1) & ~(width - 1);
  return static_cast<std::uint32_t>(emulator::meet_lanes(emulator::Collective::shuffle, members,
                                                         word, group + (source & (width - 1))));
}

inline std::uint32_t shuffle_word_xor(LaneMask members, std::uint32_t word, int flip, int width) {
  return shuffle_word(members, word, static_cast<int>(threadIdx.x) ^ flip, width);
}

inline std::uint32_t shuffle_word_up(LaneMask members, std::uint32_t word, int distance,
                                     int width) {
  const int rank = static_cast<int>(threadIdx.x) & (width - 1);
  return shuffle_word(members, word, rank < distance ? rank : rank - distance, width);
}

inline LaneMask ballot_lanes(LaneMask members, bool vote) {
  return emulator::meet_lanes(emulator::Collective::ballot, members, vote ? 1 : 0);
}

template <class T>
void store_result(T* place, T value) {
  *place = value;
}

inline void sync_lanes(LaneMask members) {
  emulator::meet_lanes(emulator::Collective::sync, members);
}

inline std::byte* dynamic_shared_memory() { return emulator::dynamic_shared; }

}  // namespace sparsa::gpu
