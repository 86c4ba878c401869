// A team's list of sums in shared memory, and the choice of its k best by a quickselect.
#pragma once

#include <cstdint>

#include "core/partial.hpp"
#include "gpu/spgemm/bits.cuh"

namespace sparsa::gpu::top_k {

using Column = std::uint32_t;

inline constexpr int lanes = FullTeam::size();
inline constexpr Column no_column = UINT32_MAX;

/// How many of the lower ranks have their bit set.
__device__ inline int votes_before(std::uint32_t votes) {
  return __popc(votes & product::bits_below(FullTeam::rank()));
}

template <class V>
class Shortlist {
 public:
  using Place = Standing<PartOf<V>, Column>;

  /// Places with `no_column` have to be closed up by `keep` before anything else.
  __device__ Shortlist(V* sums, Column* cols, int count)
      : sums_(sums), cols_(cols), count_(count) {}

  __device__ int size() const { return count_; }

  /// Each lane may bring one entry. There must be room.
  __device__ void append(bool brings, Column col, V sum) {
    const std::uint32_t votes = FullTeam::ballot(brings);
    if (brings) {
      cols_[count_ + votes_before(votes)] = col;
      sums_[count_ + votes_before(votes)] = sum;
    }
    count_ += __popc(votes);
  }

  /// Closes the list up, in order, around the entries that stay.
  template <class Stays>
  __device__ void keep(Stays stays) {
    const int before = count_;
    count_ = 0;
    FullTeam::sync();
#pragma unroll 1
    for (int i = FullTeam::rank(); i - FullTeam::rank() < before; i += lanes) {
      const Column col = i < before ? cols_[i] : no_column;
      const V sum = i < before ? sums_[i] : V{};
      FullTeam::sync();
      append(col != no_column && stays(Place{score_of(sum), col}), col, sum);
    }
    FullTeam::sync();
  }

  __device__ void keep_best(int k) {
    FullTeam::sync();
    // The first `settled` are among the best, and `lowest` is the worst of those.
    Place lowest{};
    for (int settled = 0; settled < k && count_ > k;) {
      const Place pivot = place_of(settled);
      if (settled > 0 && pivot.beats(lowest)) {
        ++settled;
      } else if (const int better = count_better(pivot); better < k - 1) {
        lowest = pivot;
        ++settled;
      } else {
        keep([=](Place place) { return better < k ? !pivot.beats(place) : place.beats(pivot); });
      }
    }
    count_ = lesser(count_, k);
  }

  /// The list is not empty.
  __device__ Place worst() const {
    Place own = place_of(0);
    for (int i = FullTeam::rank(); i < count_; i += lanes) own = Worse{}(own, place_of(i));
    return FullTeam::reduce(own, Worse{});
  }

  /// Writes the list in the order of its columns, and leaves the rest of `room` vacant.
  template <Index I>
  __device__ void write(I* indices, V* values, int room) const {
    for (int i = FullTeam::rank(); i < room; i += lanes) {
      if (i >= count_) {
        values[i] = vacant<V>();
        continue;
      }
      const Column col = cols_[i];
      int at = 0;
      for (int j = 0; j < count_; ++j) at += cols_[j] < col;
      indices[at] = static_cast<I>(col);
      values[at] = sums_[i];
    }
  }

 private:
  struct Worse {
    __device__ Place operator()(Place a, Place b) const { return a.beats(b) ? b : a; }
  };

  __device__ Place place_of(int i) const { return {score_of(sums_[i]), cols_[i]}; }

  __device__ int count_better(Place pivot) const {
    std::uint32_t better = 0;
#pragma unroll 1
    for (int i = FullTeam::rank(); i < count_; i += lanes) better += place_of(i).beats(pivot);
    return static_cast<int>(FullTeam::reduce(better, Plus{}));
  }

  V* sums_;
  Column* cols_;
  int count_;
};

/// The slot that a column has or now gets in a hash table that is never full.
struct Claim {
  std::uint32_t slot;
  bool is_new;
};

/// `slots` is a power of two.
__device__ inline Claim claim(Column* keys, int slots, Column col) {
  std::uint32_t slot = __umulhi(col * product::golden_ratio, slots);
  for (int stride = 1;; slot = (slot + stride++) & (slots - 1)) {
    const Column found = atomicCAS(keys + slot, no_column, col);
    if (found == no_column || found == col) return {slot, found == no_column};
  }
}

}  // namespace sparsa::gpu::top_k
