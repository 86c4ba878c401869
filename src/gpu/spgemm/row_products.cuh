// The products of one row of C within a range of columns, spread evenly over a block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/native.hpp"
#include "gpu/spgemm/expansion.cuh"

namespace sparsa::gpu::product {

/// The row's entries in A are taken in batches, one entry a thread. A row that is a single batch is
/// laid out once, however many passes are made over it.
template <Index I>
class RowProducts {
 public:
  static constexpr int items_per_thread = 4;

  /// `whole_row` promises that no product lies outside [first_column, last_column].
  __device__ RowProducts(Pattern<I> a, Pattern<I> b, I row, std::uint32_t first_column,
                         std::uint32_t last_column, bool whole_row, std::byte* shared)
      : a_indices_(a.indices),
        b_(b),
        first_(a.offsets[row]),
        entries_(static_cast<std::uint32_t>(a.offsets[row + 1] - first_)),
        first_column_(first_column),
        last_column_(last_column),
        whole_row_(whole_row),
        expansion_(shared) {}

  /// Calls `visit(expansion, segment, k)` on all threads for each batch, where entry k of A is the
  /// thread's own and has become `segment`.
  template <class Visit>
  __device__ void for_each_batch(Visit visit) {
    for (std::uint32_t batch = 0; batch < entries_; batch += Block::size()) {
      const std::uint32_t e = batch + Block::rank();
      if (batch != laid_out_) lay_out(e);
      laid_out_ = batch;
      visit(expansion_, segment_, first_ + static_cast<I>(lesser(e, entries_ - 1)));
    }
  }

  /// Calls `visit(key)` for each product, with its column counted from the range's first.
  template <class Visit>
  __device__ void for_each_key(Visit visit) {
    for_each_batch([&](const Expansion<Block, I>& expansion, int, I) {
      expansion.template for_each_chunk<items_per_thread>([&](const auto& items, std::uint32_t) {
        std::uint32_t keys[items_per_thread];
#pragma unroll
        for (int i = 0; i < items_per_thread; ++i) keys[i] = items[i] ? key(items[i].position) : 0;
#pragma unroll
        for (int i = 0; i < items_per_thread; ++i) {
          if (items[i]) visit(keys[i]);
        }
        return true;
      });
    });
  }

  __device__ std::uint32_t key(I position) const {
    return static_cast<std::uint32_t>(b_.indices[position]) - first_column_;
  }

 private:
  __device__ void lay_out(std::uint32_t e) {
    I first = 0;
    I last = 0;
    if (e < entries_) {
      const I b_row = a_indices_[first_ + e];
      first = b_.offsets[b_row];
      last = b_.offsets[b_row + 1];
      if (!whole_row_) narrow(first, last);
    }
    segment_ = expansion_.assign(first, static_cast<std::uint32_t>(last - first));
  }

  /// Two binary searches in step, so that their loads overlap.
  __device__ void narrow(I& first, I& last) const {
    if (first == last) return;
    I low = first;
    I high = first;
    const auto is_before = [&](I k) {
      return static_cast<std::uint32_t>(b_.indices[k]) < first_column_;
    };
    const auto is_not_after = [&](I k) {
      return static_cast<std::uint32_t>(b_.indices[k]) <= last_column_;
    };
    for (I count = last - first; count > 1; count -= count / 2) {
      low += is_before(low + count / 2) ? count / 2 : 0;
      high += is_not_after(high + count / 2) ? count / 2 : 0;
    }
    first = low + (is_before(low) ? 1 : 0);
    last = high + (is_not_after(high) ? 1 : 0);
  }

  const I* a_indices_;
  Pattern<I> b_;
  I first_;
  std::uint32_t entries_;
  std::uint32_t first_column_;
  std::uint32_t last_column_;
  bool whole_row_;
  Expansion<Block, I> expansion_;
  std::uint32_t laid_out_ = UINT32_MAX;
  int segment_ = 0;
};

}  // namespace sparsa::gpu::product
