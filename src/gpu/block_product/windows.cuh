// The windows of a product of blocks, as its kernels see them.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "gpu/block_product/block_product.hpp"
#include "gpu/primitives/pack.cuh"

namespace sparsa::gpu {

template <Index I>
struct WindowsView {
  const Window<I>* later;
  std::int64_t later_count;
  int width;

  explicit WindowsView(const Windows<I>& windows)
      : later(windows.later.data()), later_count(windows.later.size()), width(windows.width) {}
};

/// Neighbouring blocks of one row of B.
template <Index I>
struct BlockRun {
  I first;
  I last;
};

template <Index I>
struct OpenWindow : Window<I> {
  const I* cols;
  int width;
  bool whole_row;

  /// The windows of long rows are the first tasks.
  __device__ OpenWindow(const WindowsView<I>& windows, const Pattern<I>& c, std::int64_t task)
      : Window<I>(task < windows.later_count
                      ? windows.later[task]
                      : start_of(c, static_cast<I>(task - windows.later_count))),
        cols(c.indices + this->first),
        width(static_cast<int>(lesser<I>(c.offsets[this->row + 1] - this->first, windows.width))),
        whole_row(width == c.length(this->row)) {}

  /// The blocks of a row of B that fall in the window.
  __device__ BlockRun<I> run_of(const Pattern<I>& b, I b_row) const {
    BlockRun<I> run{b.offsets[b_row], b.offsets[b_row + 1]};
    if (whole_row) return run;
    run.first = lower_bound(b.indices, run.first, run.last, cols[0]);
    run.last = lower_bound(b.indices, run.first, run.last, cols[width - 1] + 1);
    return run;
  }

 private:
  __device__ static Window<I> start_of(const Pattern<I>& c, I c_row) {
    return {c_row, c.offsets[c_row]};
  }
};

/// Whether the blocks have these sides, are row-major and stored by rows, and can be read in units.
template <class Unit, class V, Index I>
bool has_plain_blocks(const BlockRows<V, I>& a, int rows, int cols) {
  return a.shape == BlockShape{rows, cols} && a.order == nullptr && is_aligned<Unit>(a.values);
}

/// Returns false, and does nothing, for a product that does not suit this kernel.
template <class V, Index I>
bool multiply_small_blocks(Backend backend, const Windows<I>& windows,
                           const BlockProduct<V, I>& job);

}  // namespace sparsa::gpu
