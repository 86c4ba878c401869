// The products of one row of C within a range of columns, spread evenly over a block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/native.hpp"
#include "gpu/spgemm/block_expansion.cuh"

namespace sparsa::gpu::product {

/// The row's entries in A are taken in batches, one entry a thread. A row that is a single batch is
/// laid out once, however many passes are made over it.
template <Index I>
class RowProducts {
 public:
  static constexpr int items_per_thread = 8;

  /// `whole_row` promises that no product lies outside [first_column, last_column]. Keys count from
  /// the start of the first column's word.
  __device__ RowProducts(const I* a_indices, std::uint32_t a_entries, Pattern<I> b,
                         std::uint32_t first_column, std::uint32_t last_column, bool whole_row,
                         std::byte* shared)
      : a_indices_(a_indices),
        b_(b),
        entries_(a_entries),
        first_column_(first_column),
        last_column_(last_column),
        whole_row_(whole_row),
        expansion_(shared) {}

  __device__ RowProducts(Pattern<I> a, Pattern<I> b, const Piece<I>& piece, std::byte* shared)
      : RowProducts(a.indices + piece.a_first, piece.a_entries, b, piece.first_column,
                    piece.last_column, piece.whole_row != 0, shared) {}

  /// Calls `visit(expansion, e)` on all threads for each batch, where the row's entry e is the
  /// thread's.
  template <class Visit>
  __device__ void for_each_batch(Visit visit) {
    for (std::uint32_t batch = 0; batch < entries_; batch += Block::size()) {
      const std::uint32_t e = batch + Block::rank();
      if (batch != laid_out_) lay_out(e);
      laid_out_ = batch;
      visit(expansion_, e);
    }
  }

  /// Passes the keys of all products to `visit`, as `Trie::build` wants them.
  template <class Visit>
  __device__ void for_each_key(Visit visit) {
    for_each_batch([&](BlockExpansion<I>& expansion, std::uint32_t) {
      expansion.template for_each_chunk<items_per_thread>(
          [&]<int Count>(const Item<I>(&items)[Count], const auto*) {
            std::uint32_t keys[Count];
            bool exists[Count];
#pragma unroll
            for (int i = 0; i < Count; ++i) {
              keys[i] = key(items[i].position);
              exists[i] = items[i].exists;
            }
            visit(keys, exists);
          });
    });
  }

  __device__ std::uint32_t key(I position) const {
    return static_cast<std::uint32_t>(b_.indices[position]) - word_start(first_column_);
  }

 private:
  __device__ void lay_out(std::uint32_t e) {
    I first = 0;
    I last = 0;
    if (e < entries_) {
      const I b_row = a_indices_[e];
      first = b_.offsets[b_row];
      last = b_.offsets[b_row + 1];
      if (!whole_row_) narrow(first, last);
    }
    expansion_.assign(first, static_cast<std::uint32_t>(last - first));
  }

  /// Two searches in step, each with three probes a round, so that their loads overlap.
  __device__ void narrow(I& first, I& last) const {
    const I* const columns = b_.indices + first;
    const auto length = static_cast<std::uint32_t>(last - first);
    std::uint32_t before = 0;     // Columns known to precede the range,
    std::uint32_t not_after = 0;  // and not to follow it.
    if (length == 0) return;
#pragma unroll 1
    for (std::uint32_t stride = 1U << (highest_bit(length) & ~1); stride > 0; stride /= 4) {
      std::uint32_t low[3];
      std::uint32_t high[3];
#pragma unroll
      for (std::uint32_t p = 0; p < 3; ++p) {
        low[p] = static_cast<std::uint32_t>(columns[lesser(before + (p + 1) * stride, length) - 1]);
        high[p] =
            static_cast<std::uint32_t>(columns[lesser(not_after + (p + 1) * stride, length) - 1]);
      }
#pragma unroll
      for (int p = 0; p < 3; ++p) {
        before += low[p] < first_column_ ? stride : 0;
        not_after += high[p] <= last_column_ ? stride : 0;
      }
    }
    last = first + static_cast<I>(lesser(not_after, length));
    first += static_cast<I>(lesser(before, length));
  }

  const I* a_indices_;
  Pattern<I> b_;
  std::uint32_t entries_;
  std::uint32_t first_column_;
  std::uint32_t last_column_;
  bool whole_row_;
  BlockExpansion<I> expansion_;
  std::uint32_t laid_out_ = UINT32_MAX;
};

}  // namespace sparsa::gpu::product
