// A sorting network over keys that stay in registers: each of a few lanes holds `Items` of them.
#pragma once

#include <bit>
#include <cstdint>

#include "gpu/runtime/team.cuh"

namespace sparsa::gpu::product {

template <int Items>
class SortingNetwork {
 public:
  using Keys = std::uint32_t[Items];

  /// Sorts within each aligned group of `lanes` lanes. Its first lane ends with the least keys.
  __device__ static void sort(Keys& keys, int lanes) {
    sort_within_lane<0, Items>(keys);
    for (int merged = 2; merged <= lanes; merged *= 2) {
      // Comparing two sorted runs back to front leaves two bitonic halves, which are halved again.
      exchange<true>(keys, merged - 1, merged / 2);
      for (int distance = merged / 4; distance > 0; distance /= 2) {
        exchange<false>(keys, distance, distance);
      }
      sort_bitonic<0, Items>(keys);
    }
  }

 private:
  __device__ static void order(std::uint32_t& low, std::uint32_t& high) {
    const std::uint32_t least = lesser(low, high);
    high = greater(low, high);
    low = least;
  }

  template <bool Reversed>
  __device__ static void exchange(Keys& keys, int flip, int upper_bit) {
    const bool is_upper = (FullTeam::rank() & upper_bit) != 0;
    Keys theirs;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      theirs[i] = FullTeam::shuffle_xor(keys[Reversed ? Items - 1 - i : i], flip);
    }
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      keys[i] = is_upper ? greater(keys[i], theirs[i]) : lesser(keys[i], theirs[i]);
    }
  }

  template <int First, int Count>
  __device__ static void sort_bitonic(Keys& keys) {
    if constexpr (Count % 2 == 0) {
#pragma unroll
      for (int i = First; i < First + Count / 2; ++i) order(keys[i], keys[i + Count / 2]);
      sort_bitonic<First, Count / 2>(keys);
      sort_bitonic<First + Count / 2, Count / 2>(keys);
    } else if constexpr (Count > 1) {
      static_assert(Count == 3);
      order(keys[First], keys[First + 1]);
      order(keys[First + 1], keys[First + 2]);
      order(keys[First], keys[First + 1]);
    }
  }

  /// Batcher's odd-even merge sort, as if the keys went on with infinities to a power of two.
  template <int First, int Count>
  __device__ static void sort_within_lane(Keys& keys) {
    if constexpr (Count > 1) {
      constexpr int half = static_cast<int>(std::bit_ceil(unsigned{Count}) / 2);
      sort_within_lane<First, half>(keys);
      sort_within_lane<First + half, Count - half>(keys);
      merge_odd_even<First, 2 * half, 1>(keys);
    }
  }

  template <int First, int Span, int Stride>
  __device__ static void merge_odd_even(Keys& keys) {
    if constexpr (2 * Stride < Span) {
      merge_odd_even<First, Span, 2 * Stride>(keys);
      merge_odd_even<First + Stride, Span, 2 * Stride>(keys);
#pragma unroll
      for (int i = First + Stride; i + Stride < lesser(First + Span, Items); i += 2 * Stride) {
        order(keys[i], keys[i + Stride]);
      }
    } else if constexpr (First + Stride < Items) {
      order(keys[First], keys[First + Stride]);
    }
  }
};

}  // namespace sparsa::gpu::product
