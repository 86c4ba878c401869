// A block's choice of the k best among sums that come a table at a time.
//
// It goes in rounds. Each thread knows the best of its own sums that would enter the list. The best
// of each group of threads is put in, the list is cut back to k, and its last entry becomes the
// one to beat. Once the list is full, most tables take one look at each sum and a round or two.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/partial.hpp"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

template <class V>
class Leaders {
 public:
  using Place = Standing<PartOf<V>, std::uint32_t>;

  struct Entry {
    Place place;
    V value;
  };

  /// How many may enter in one round: a power of two.
  SPARSA_HOST_DEVICE static int groups(int k, int threads) {
    int count = max_team_size;
    while (count < k && count < threads) count *= 2;
    return count;
  }

  SPARSA_HOST_DEVICE static int bytes(int k, int threads) {
    return 2 * (k + groups(k, threads)) * static_cast<int>(sizeof(Entry));
  }

  /// A barrier has to follow.
  __device__ Leaders(int k, PartOf<V> threshold, std::byte* shared)
      : k_(k),
        cutoff_{threshold, UINT32_MAX},
        list_(reinterpret_cast<Entry*>(shared)),
        spare_(list_ + k + groups(k, Block::size())) {
    if (Block::rank() == 0) entered() = 0;
  }

  /// Slot s of the table has the column `column_of(s)`. The table is spoilt.
  template <class ColumnOf>
  __device__ void consider(V* sums, int slots, ColumnOf column_of) {
    const int group_size = Block::size() / groups(k_, Block::size());
    Place best = cutoff_;
    int best_slot = -1;
    for (bool looks = true;;) {
      if (looks) {
        best = cutoff_;
        best_slot = -1;
#pragma unroll 4
        for (int s = Block::rank(); s < slots; s += Block::size()) {
          const V sum = sums[s];
          if (is_vacant(sum) || (RealValue<V> && real(sum) < best.score)) continue;
          const Place place{score_of(sum), column_of(s)};
          if (!place.beats(best)) continue;
          best = place;
          best_slot = s;
        }
      }
      const Place of_group = FullTeam::reduce(best, Better{}, group_size);
      looks = best_slot >= 0 && best.beats(cutoff_) && best.col == of_group.col;
      if (looks) {
        list_[held_ + atomicAdd(&entered(), 1U) - seen_] = {best, sums[best_slot]};
        sums[best_slot] = vacant<V>();
      }
      if (!Block::any(looks)) return;
      cut_back();
    }
  }

  /// Writes the list in the order of its columns, and leaves the rest of `room` vacant.
  template <Index I>
  __device__ void write(I* indices, V* values, int room) const {
    for (int i = Block::rank(); i < room; i += Block::size()) {
      if (i >= held_) {
        values[i] = vacant<V>();
        continue;
      }
      int at = 0;
      for (int j = 0; j < held_; ++j) at += list_[j].place.col < list_[i].place.col;
      indices[at] = static_cast<I>(list_[i].place.col);
      values[at] = list_[i].value;
    }
  }

 private:
  struct Better {
    __device__ Place operator()(Place a, Place b) const { return a.beats(b) ? a : b; }
  };

  __device__ static unsigned& entered() {
    __shared__ unsigned count;
    return count;
  }

  __device__ void cut_back() {
    const int count = held_ + static_cast<int>(entered() - seen_);
    seen_ = entered();
    for (int i = Block::rank(); i < count; i += Block::size()) {
      const Entry entry = list_[i];
      int ahead = 0;
#pragma unroll 4
      for (int j = 0; j < count; ++j) ahead += list_[j].place.beats(entry.place);
      if (ahead < k_) spare_[ahead] = entry;
    }
    Block::sync();
    Entry* const sorted = spare_;
    spare_ = list_;
    list_ = sorted;
    held_ = lesser(count, k_);
    if (held_ == k_) cutoff_ = list_[k_ - 1].place;
  }

  int k_;
  Place cutoff_;
  Entry* list_;
  Entry* spare_;
  int held_ = 0;
  unsigned seen_ = 0;
};

}  // namespace sparsa::gpu
