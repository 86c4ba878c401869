// A prepared matrix in slices of eight rows, one in each lane of a vector. A slice takes as many
// steps as its longest row, and a step has eight values, of which those that fill a gap are zero.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <sparsa/buffer.hpp>

#include "core/product.hpp"

namespace sparsa::cpu {

inline constexpr int slice_rows = 8;

enum class SliceKind : std::uint8_t {
  diagonals,  ///< Consecutive rows. A step reads consecutive columns, and has one wide index.
  narrow,     ///< A step has eight columns of 16 bits, which count from `base`.
  wide,       ///< A step has eight wide indices.
  twins,      ///< Consecutive rows with the same columns. They are read from the matrix.
  unsliced,   ///< Rows that have none of a like length near them. They are read from the matrix.
};

template <Index I>
struct Slice {
  I base;
  std::uint16_t steps;
  SliceKind kind;
  std::uint8_t row_count;
  std::array<std::uint8_t, slice_rows> rows;  ///< Counted from the first of its window.
};

/// Where a window of up to 256 rows starts in each array. Its rows are sliced among themselves.
struct Window {
  std::int64_t row = 0;
  std::int64_t slice = 0;
  std::int64_t value = 0;
  std::int64_t narrow = 0;
  std::int64_t wide = 0;
  std::int64_t cost = 0;

  /// Moves past a slice.
  template <Index I>
  void pass(const Slice<I>& one) {
    ++slice;
    value += one.steps * slice_rows;
    narrow += one.kind == SliceKind::narrow ? one.steps * slice_rows : 0;
    wide += one.kind == SliceKind::wide ? one.steps * slice_rows : 0;
    wide += one.kind == SliceKind::diagonals ? one.steps : 0;
  }
};

template <Index I>
struct Slices {
  explicit Slices(Pattern<I> a);

  std::int64_t window_count() const { return windows.size() - 1; }
  /// Where the last window ends.
  const Window& end() const { return windows.data()[window_count()]; }

  Buffer<Window> windows;
  Buffer<Slice<I>> slices;
  Buffer<std::uint16_t> narrow;
  Buffer<I> wide;
};

/// Stores the rows of the windows from `first` to before `last`, for a contiguous x.
template <RealValue R, Index I>
using SlicesKernel = void (*)(const Product<R, I>& product, const Slices<I>& slices,
                              const R* values, const Window* first, const Window* last);

template <RealValue R, Index I>
SlicesKernel<R, I> slices_kernel();

}  // namespace sparsa::cpu
