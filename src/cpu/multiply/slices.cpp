// A prepared matrix times one contiguous column, eight rows at a time.
//
// The zero in a gap times an infinite element of x gives NaN. That is rare, so there are no masks:
// the rows of a slice with a NaN among its sums are summed again, from the matrix.

#include "cpu/multiply/slices.hpp"

#include <cmath>

#include "core/instantiate.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/multiply/slices.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/multiply/vectors-inl.hpp"
#include "cpu/multiply/row_sum-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// `x_of(step, lane)` is the vector of x's elements for that step, from that lane on. False if a
/// sum may be NaN.
template <int Lanes, RealValue R, class XOf>
HWY_INLINE bool sum_steps(const R* values, int steps, XOf x_of, R* sums) {
  constexpr int count = slice_rows / Lanes;
  Vector<R, Lanes> vectors[count] = {};
  for (std::ptrdiff_t step = 0; step < steps; ++step, values += slice_rows) {
    fetch_ahead_of(values);
    SPARSA_UNROLLED
    for (int v = 0; v < count; ++v)
      vectors[v] += load<Lanes>(values + v * Lanes) * x_of(step, v * Lanes);
  }
  SPARSA_UNROLLED
  for (int v = 0; v < count; ++v) store(vectors[v], sums + v * Lanes);
  SPARSA_UNROLLED
  for (int v = 1; v < count; ++v) vectors[0] += vectors[v];
  return !std::isnan(sum_of_lanes<R, Lanes>(vectors[0]));
}

template <RealValue R, class N>
HWY_INLINE bool sum_gathered(const R* values, int steps, const R* x, const N* columns, R* sums) {
  const auto x_of = [=](std::ptrdiff_t step, int lane) HWY_ATTR {
    if (lane == 0) fetch_ahead_of(columns + step * slice_rows);
    return gather(x, columns + step * slice_rows + lane);
  };
  return sum_steps<gathered_lanes<R>>(values, steps, x_of, sums);
}

template <RealValue R, Index I>
HWY_INLINE bool sum_diagonals(const R* values, int steps, const R* x, const I* columns, R* sums) {
  constexpr int lanes = std::min(native_lanes<R>, slice_rows);
  const auto x_of = [=](std::ptrdiff_t step, int lane)
                        HWY_ATTR { return load<lanes>(x + columns[step] + lane); };
  return sum_steps<lanes>(values, steps, x_of, sums);
}

template <RealValue R, Index I>
HWY_NOINLINE void store_unsliced(const Product<R, I>& product, std::int64_t top,
                                 const Slice<I>& slice) {
  for (int lane = 0; lane < slice.row_count; ++lane) {
    const auto row = static_cast<I>(top + slice.rows[lane]);
    product.store(row, 0, row_sum(product.a, row, product.x.data));
  }
}

template <RealValue R, Index I>
void multiply_slices(const Product<R, I>& shared, const Slices<I>& all, const R* values,
                     const Window* window, const Window* last) {
  const Product<R, I> product = shared;  // The compiler then knows that no store changes it.
  const R* const x = product.x.data;
  const bool overwrites_in_order = product.beta == 0 && product.y.row_stride == 1;
  const Slice<I>* slice = all.slices.data() + window->slice;
  const std::uint16_t* narrow = all.narrow.data() + window->narrow;
  const I* wide = all.wide.data() + window->wide;
  values += window->value;
  for (; window < last; ++window) {
    const std::int64_t top = window->row;
    for (const Slice<I>* const end = all.slices.data() + window[1].slice; slice < end; ++slice) {
      const std::ptrdiff_t steps = slice->steps;
      std::array<R, slice_rows> sums;
      bool sound = false;
      if (slice->kind == SliceKind::narrow) {
        sound = sum_gathered(values, steps, x + slice->base, narrow, sums.data());
        narrow += steps * slice_rows;
      } else if (slice->kind == SliceKind::wide) {
        sound = sum_gathered(values, steps, x, wide, sums.data());
        wide += steps * slice_rows;
      } else if (slice->kind == SliceKind::diagonals) {
        sound = sum_diagonals(values, steps, x, wide, sums.data());
        wide += steps;
      }
      values += steps * slice_rows;

      if (!sound) {
        store_unsliced(shared, top, *slice);
      } else if (!overwrites_in_order || slice->row_count < slice_rows) {
        for (int lane = 0; lane < slice->row_count; ++lane)
          product.store(top + slice->rows[lane], 0, sums[lane]);
      } else if (slice->kind == SliceKind::diagonals) {
        R* const y = product.y.data + top + slice->rows[0];
        for (int lane = 0; lane < slice_rows; ++lane) y[lane] = product.alpha * sums[lane];
      } else {
        SPARSA_UNROLLED
        for (int lane = 0; lane < slice_rows; ++lane)
          product.y.data[top + slice->rows[lane]] = product.alpha * sums[lane];
      }
    }
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <RealValue R, Index I>
void multiply_slices(const Product<R, I>& product, const Slices<I>& slices, const R* values,
                     const Window* first, const Window* last) {
  SPARSA_BEST_TARGET(multiply_slices, R, I)(product, slices, values, first, last);
}

#define SPARSA_INSTANTIATE_FOR(R, I)                                                             \
  template void multiply_slices(const Product<R, I>&, const Slices<I>&, const R*, const Window*, \
                                const Window*);
#define SPARSA_INSTANTIATE(I) SPARSA_INSTANTIATE_FOR(float, I) SPARSA_INSTANTIATE_FOR(double, I)
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
