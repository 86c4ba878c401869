// The device-side operations that vendors spell differently. Kernels reach the lane operations
// through `Team`, and use directly only what CUDA and HIP share: threadIdx, __syncthreads,
// __shared__, __popc, __clz, __ffs and the integer atomics.
#pragma once

#ifdef SPARSA_HIP
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime.h>
#endif

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/arithmetic.hpp"

namespace sparsa::gpu {

#ifndef SPARSA_HIP

/// One bit for each lane of a hardware warp.
using LaneMask = std::uint32_t;

__device__ constexpr int warp_size() { return 32; }

// Every lane in `members` makes the same call. Lanes count within aligned groups of `width`.

__device__ inline std::uint32_t shuffle_word(LaneMask members, std::uint32_t word, int source,
                                             int width) {
  return __shfl_sync(members, word, source, width);
}

__device__ inline std::uint32_t shuffle_word_xor(LaneMask members, std::uint32_t word, int flip,
                                                 int width) {
  return __shfl_xor_sync(members, word, flip, width);
}

/// The first `distance` lanes of a group keep their own word.
__device__ inline std::uint32_t shuffle_word_up(LaneMask members, std::uint32_t word, int distance,
                                                int width) {
  return __shfl_up_sync(members, word, distance, width);
}

/// Bits outside `members` are unspecified.
__device__ inline LaneMask ballot_lanes(LaneMask members, bool vote) {
  return __ballot_sync(members, static_cast<int>(vote));
}

#if __CUDA_ARCH__ >= 800
/// Where this is not defined, shuffles do its work.
template <std::same_as<std::uint32_t> Word, class Combine>
  requires std::same_as<Combine, Plus> || std::same_as<Combine, BitOr>
__device__ Word reduce_lanes(LaneMask members, Word word, Combine) {
  return std::same_as<Combine, Plus> ? __reduce_add_sync(members, word)
                                     : __reduce_or_sync(members, word);
}
#endif

/// Also orders the members' accesses to memory.
__device__ inline void sync_lanes(LaneMask members) { __syncwarp(members); }

/// A store of a result that is not read again soon, and so should not push inputs out of the cache.
template <class T>
__device__ void store_result(T* place, T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, unsigned,
                                  std::conditional_t<sizeof(T) == 8, uint2, uint4>>;
  static_assert(sizeof(Bits) == sizeof(T) && alignof(Bits) == alignof(T));
  Bits bits;
  memcpy(&bits, &value, sizeof(T));
  __stcs(reinterpret_cast<Bits*>(place), bits);
}

#else

// The lanes of a wavefront run in step, so those that make a call are its members without a mask.

using LaneMask = std::uint64_t;

__device__ inline int warp_size() { return warpSize; }

__device__ inline std::uint32_t shuffle_word(LaneMask, std::uint32_t word, int source, int width) {
  return __shfl(word, source & (width - 1), width);  // ROCm 5 does not wrap the source around.
}

__device__ inline std::uint32_t shuffle_word_xor(LaneMask, std::uint32_t word, int flip,
                                                 int width) {
  return __shfl_xor(word, flip, width);
}

__device__ inline std::uint32_t shuffle_word_up(LaneMask, std::uint32_t word, int distance,
                                                int width) {
  return __shfl_up(word, distance, width);
}

__device__ inline LaneMask ballot_lanes(LaneMask, bool vote) {
  return __ballot(static_cast<int>(vote));
}

__device__ inline void sync_lanes(LaneMask) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// HIP's are unsigned, which would change the sign of the arithmetic around them. These hide them.
__device__ inline int __popc(std::uint32_t word) { return __builtin_popcount(word); }
__device__ inline int __ffs(std::uint32_t word) { return static_cast<int>(::__ffs(word)); }

template <class T>
__device__ void store_result(T* place, T value) {
  *place = value;
}

#endif

/// Aligned to 16 bytes.
__device__ inline std::byte* dynamic_shared_memory() {
  extern __shared__ uint4 dynamic_shared_words[];
  return reinterpret_cast<std::byte*>(dynamic_shared_words);
}

}  // namespace sparsa::gpu
