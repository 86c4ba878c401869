// Threads that work together: some lanes of a warp, or a whole block. A kernel states the size of
// its teams and never learns the hardware's warp size, which is 32 or 64.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/arithmetic.hpp"
#include "gpu/runtime/intrinsics.cuh"

namespace sparsa::gpu {

/// The largest team that fits in a warp on all hardware. Blocks are multiples of it.
inline constexpr int max_team_size = 32;

template <class T>
struct Scan {
  T before;  ///< The sum over the lower ranks.
  T total;
};

/// `Size` neighbouring lanes, all of which must make each call. Operations that take a `width`, a
/// power of two, act on each aligned group of that many ranks separately.
template <int Size>
class Team {
  static_assert(Size >= 1 && Size <= max_team_size && (Size & (Size - 1)) == 0);

 public:
  SPARSA_HOST_DEVICE static constexpr int size() { return Size; }
  __device__ static int rank() { return static_cast<int>(threadIdx.x % Size); }
  __device__ static int index_in_block() { return static_cast<int>(threadIdx.x / Size); }
  __device__ static int count_in_block() { return static_cast<int>(blockDim.x / Size); }

  __device__ static void sync() { sync_lanes(members()); }

  /// Bit r is the vote of rank r.
  __device__ static std::uint32_t ballot(bool vote) {
    return static_cast<std::uint32_t>(ballot_lanes(members(), vote) >> first_lane()) & all_ranks;
  }

  __device__ static bool any(bool vote) { return ballot(vote) != 0; }

  template <class T>
  __device__ static T shuffle(T value, int source, int width = Size) {
    return by_words(value,
                    [=](std::uint32_t w) { return shuffle_word(members(), w, source, width); });
  }

  template <class T>
  __device__ static T shuffle_xor(T value, int flip) {
    return by_words(value,
                    [=](std::uint32_t w) { return shuffle_word_xor(members(), w, flip, Size); });
  }

  /// The first `distance` ranks keep their own value.
  template <class T>
  __device__ static T shuffle_up(T value, int distance) {
    return by_words(value,
                    [=](std::uint32_t w) { return shuffle_word_up(members(), w, distance, Size); });
  }

  /// Every rank gets the result, combined in a fixed order.
  template <class T, class Combine>
  __device__ static T reduce(T value, Combine combine, int width = Size) {
    if constexpr (Size == max_team_size && requires { reduce_lanes(members(), value, combine); }) {
      if (width == Size) return reduce_lanes(members(), value, combine);
    }
    for (int flip = width / 2; flip > 0; flip /= 2)
      value = combine(value, shuffle_xor(value, flip));
    return value;
  }

  template <class T>
  __device__ static T inclusive_sum(T value, int width = Size) {
    for (int distance = 1; distance < width; distance *= 2) {
      const T below = shuffle_up(value, distance);
      if ((rank() & (width - 1)) >= distance) value = below + value;
    }
    return value;
  }

  /// For integers.
  template <class T>
  __device__ static Scan<T> scan(T value, int width = Size) {
    const T through = inclusive_sum(value, width);
    return {through - value, shuffle(through, width - 1, width)};
  }

 private:
  static constexpr std::uint32_t all_ranks = ~std::uint32_t{0} >> (max_team_size - Size);

  __device__ static int first_lane() {
    return static_cast<int>(threadIdx.x % warp_size()) / Size * Size;
  }

  __device__ static LaneMask members() { return LaneMask{all_ranks} << first_lane(); }

  template <class T, class Exchange>
  __device__ static T by_words(T value, Exchange exchange) {
    static_assert(sizeof(T) % sizeof(std::uint32_t) == 0);
    std::uint32_t words[sizeof(T) / sizeof(std::uint32_t)];
    memcpy(words, &value, sizeof(T));
    for (std::uint32_t& word : words) word = exchange(word);
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
};

using FullTeam = Team<max_team_size>;

/// The whole block, with the interface of a Team. All its threads must make each call.
class Block {
 public:
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static int rank() { return static_cast<int>(threadIdx.x); }
  SPARSA_HOST_DEVICE static constexpr int index_in_block() { return 0; }
  SPARSA_HOST_DEVICE static constexpr int count_in_block() { return 1; }

  __device__ static void sync() { __syncthreads(); }

  /// Also a barrier.
  __device__ static bool any(bool vote) { return __syncthreads_or(static_cast<int>(vote)) != 0; }

  /// Every thread gets the result, combined in a fixed order. Also a barrier.
  template <class T, class Combine>
  __device__ static T reduce(T value, Combine combine) {
    const T* of_team = publish(FullTeam::reduce(value, combine));
    T result = of_team[0];
    for (int team = 1; team < FullTeam::count_in_block(); ++team) {
      result = combine(result, of_team[team]);
    }
    sync();
    return result;
  }

  /// For integers. Also a barrier.
  template <class T>
  __device__ static Scan<T> scan(T value) {
    const T through = FullTeam::inclusive_sum(value);
    const T* of_team = publish(through);
    const int team = FullTeam::rank();
    const T team_total = team < FullTeam::count_in_block() ? of_team[team] : T{0};
    sync();
    const T teams_before =
        FullTeam::reduce(team < FullTeam::index_in_block() ? team_total : T{0}, Plus{});
    return {teams_before + through - value, FullTeam::reduce(team_total, Plus{})};
  }

 private:
  /// Shows the value of each FullTeam's last rank to the whole block.
  template <class T>
  __device__ static const T* publish(T value) {
    __shared__ T of_team[1024 / max_team_size];
    if (FullTeam::rank() == FullTeam::size() - 1) of_team[FullTeam::index_in_block()] = value;
    sync();
    return of_team;
  }
};

/// The position of the calling thread's team among all the teams of the grid.
template <class AnyTeam>
__device__ std::int64_t index_in_grid() {
  return static_cast<std::int64_t>(blockIdx.x) * AnyTeam::count_in_block() +
         AnyTeam::index_in_block();
}

__device__ inline std::int64_t thread_in_grid() { return index_in_grid<Team<1>>(); }

}  // namespace sparsa::gpu
