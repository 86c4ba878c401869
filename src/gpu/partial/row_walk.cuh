// A block's walk over the products of one row of A * B that fall in a range of columns. They are
// loaded evenly whatever the lengths of B's rows, and added one row of B at a time, so that the
// order of each sum is fixed without atomics.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/partial/partial.hpp"
#include "gpu/spgemm/block_expansion.cuh"

namespace sparsa::gpu {

/// The block's size is a power of two.
template <class V, Index I>
class RowWalk {
 public:
  static constexpr int bytes_per_thread = sizeof(V) + product::BlockExpansion<I>::bytes_per_thread;

  __device__ RowWalk(const NativeCsr<V, I>& a, const NativeCsr<V, I>& b, I row, std::byte* shared)
      : a_(a),
        b_(b),
        first_(a.offsets[row]),
        last_(a.offsets[row + 1]),
        weights_(reinterpret_cast<V*>(shared)),
        expansion_(shared + Block::size() * sizeof(V)) {}

  /// Adds each product with a column in [from, to) to `sums[slot_of(column)]`, unless that slot is
  /// negative. There is a barrier before the first look-up and after the last sum.
  template <class SlotOf>
  __device__ void add(I from, I to, V* sums, SlotOf slot_of) {
    for (std::int64_t batch = first_; batch < last_; batch += Block::size()) {
      start_batch(batch, from, to);
      int turn = 0;
      expansion_.template for_each_chunk<items_per_thread>(
          [&]<int Count>(const product::Item<I>(&items)[Count], const auto* windows) {
            I cols[Count];
            V terms[Count];
#pragma unroll
            for (int i = 0; i < Count; ++i) {
              cols[i] = b_.indices[items[i].position];
              terms[i] = b_.values[items[i].position];
            }
#pragma unroll
            for (int i = 0; i < Count; ++i) {
              const int slot = items[i].exists ? slot_of(cols[i]) : -1;
              const int own_turn = slot >= 0 ? items[i].segment : -1;
              const int last = windows[(i + 1) * FullTeam::count_in_block() - 1].last_segment();
              const V term = weights_[items[i].segment] * terms[i];
#pragma unroll 1
              for (;; ++turn) {
                if (turn == own_turn) sums[slot] = or_zero(sums[slot]) + term;
                if (turn == last) break;
                Block::sync();
              }
            }
          });
      Block::sync();
    }
  }

 private:
  static constexpr int items_per_thread = 4;

  /// Each thread brings the part of one row of B that lies in the range.
  __device__ void start_batch(std::int64_t batch, I from, I to) {
    const std::int64_t entry = batch + Block::rank();
    I start = 0;
    I end = 0;
    V weight{};
    if (entry < last_) {
      weight = a_.values[entry];
      start = b_.offsets[a_.indices[entry]];
      end = b_.offsets[a_.indices[entry] + 1];
      if (from > 0) {
        start = batch == first_ && from == resume_col_ ? resume_at_
                                                       : lower_bound(b_.indices, start, end, from);
      }
      if (to < b_.cols) end = lower_bound(b_.indices, start, end, to);
      if (batch == first_) {
        resume_col_ = to;
        resume_at_ = end;
      }
    }
    expansion_.assign(start, static_cast<std::uint32_t>(end - start));
    if (expansion_.has_own_segment()) weights_[expansion_.own_segment()] = weight;
    Block::sync();
  }

  const NativeCsr<V, I>& a_;
  const NativeCsr<V, I>& b_;
  I first_;
  I last_;
  I resume_col_ = 0;  ///< Where the last range ended, which saves the next one a search.
  I resume_at_ = 0;
  V* weights_;
  product::BlockExpansion<I> expansion_;
};

}  // namespace sparsa::gpu
