// A prepared matrix times one contiguous column, eight rows at a time.
//
// The zero in a gap times an infinite element of x gives NaN. That is rare, so there are no masks:
// the rows of a slice with a NaN among its sums are summed again, from the matrix.

#include "cpu/multiply/slices.hpp"

#include "core/instantiate.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/multiply/slices.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/multiply/vectors-inl.hpp"
#include "cpu/multiply/gather-inl.hpp"
#include "cpu/multiply/store-inl.hpp"
#include "cpu/multiply/row_sum-inl.hpp"
#include "cpu/multiply/twins-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The sums of a slice's rows, in as many vectors as that takes.
template <RealValue R, int Lanes>
struct SliceSums {
  static constexpr int count = slice_rows / Lanes;
  Vector<R, Lanes> vectors[count] = {};

  /// `x_of(step, lane)` is the vector of x's elements for that step, from that lane on.
  template <class XOf>
  HWY_INLINE SliceSums(const R* values, std::ptrdiff_t steps, XOf x_of) {
    for (std::ptrdiff_t step = 0; step < steps; ++step, values += slice_rows) {
      if (fetches_ahead) fetch_ahead_of(values);
      SPARSA_UNROLLED
      for (int v = 0; v < count; ++v)
        vectors[v] += load<Lanes>(values + v * Lanes) * x_of(step, v * Lanes);
    }
  }

  HWY_INLINE bool may_have_nan() const {
    Vector<R, Lanes> total = vectors[0];
    SPARSA_UNROLLED
    for (int v = 1; v < count; ++v) total += vectors[v];
    R all[Lanes];
    store(total, all);
    const hn::CappedTag<R, Lanes> d;
    bool any = false;
    for (int at = 0; at < Lanes; at += hn::MaxLanes(d))
      any = any || !hn::AllFalse(d, hn::IsNaN(hn::LoadU(d, all + at)));
    return any;
  }

  HWY_INLINE std::array<R, slice_rows> times(R factor) const {
    std::array<R, slice_rows> all;
    SPARSA_UNROLLED
    for (int v = 0; v < count; ++v) store(factor * vectors[v], &all[v * Lanes]);
    return all;
  }
};

template <RealValue R, Index I>
HWY_NOINLINE void store_unsliced(const Product<R, I>& product, std::int64_t top,
                                 const Slice<I>& slice) {
  for (int lane = 0; lane < slice.row_count; ++lane) {
    const auto row = static_cast<I>(top + slice.rows[lane]);
    product.store(row, 0, row_sum(product.a, row, product.x.data));
  }
}

/// Stores slices for as long as they are of twins, and returns the first that is not.
template <RealValue R, Index I>
HWY_NOINLINE HWY_FLATTEN const Slice<I>* store_twin_slices(const Product<R, I>& shared,
                                                           std::int64_t top, const Slice<I>* slice,
                                                           const Slice<I>* end) {
  const Product<R, I> product = shared;
  for (; slice < end && slice->kind == SliceKind::twins; ++slice)
    store_some_twins<Kinship::known>(product, top + slice->rows[0], slice->row_count);
  return slice;
}

template <RealValue R, Index I>
void multiply_slices(const Product<R, I>& shared, const Slices<I>& all, const R* values,
                     const Window* window, const Window* last) {
  const Product<R, I> product = shared;  // The compiler then knows that no store changes it.
  const bool overwrites_in_order = product.beta == 0 && product.y.row_stride == 1;
  const Slice<I>* slice = all.slices.data() + window->slice;
  const std::uint16_t* narrow = all.narrow.data() + window->narrow;
  const I* wide = all.wide.data() + window->wide;
  values += window->value;
  std::int64_t top = 0;

  const auto store_gathered = [&](const R* x, const auto* columns) HWY_ATTR SPARSA_INLINED {
    const SliceSums<R, gathered_lanes<R>> sums(
        values, slice->steps, [=](std::ptrdiff_t step, int lane) HWY_ATTR {
          if (fetches_ahead && lane == 0) fetch_ahead_of(columns + step * slice_rows);
          return gather(x, columns + step * slice_rows + lane);
        });
    if (sums.may_have_nan()) return store_unsliced(shared, top, *slice);
    if (overwrites_in_order && slice->row_count == slice_rows) [[likely]] {
      const auto results = sums.times(product.alpha);
      R* const y = product.y.data + top;
      SPARSA_UNROLLED
      for (int lane = 0; lane < slice_rows; ++lane) y[slice->rows[lane]] = results[lane];
    } else {
      const auto unscaled = sums.times(1);
      for (int lane = 0; lane < slice->row_count; ++lane)
        product.store(top + slice->rows[lane], 0, unscaled[lane]);
    }
  };
  const auto store_diagonals = [&]() HWY_ATTR SPARSA_INLINED {
    constexpr int lanes = std::min(native_lanes<R>, slice_rows);
    const SliceSums<R, lanes> sums(values, slice->steps,
                                   [&](std::ptrdiff_t step, int lane) HWY_ATTR {
                                     return load<lanes>(product.x.data + wide[step] + lane);
                                   });
    if (sums.may_have_nan()) return store_unsliced(shared, top, *slice);
    SPARSA_UNROLLED
    for (int v = 0; v < sums.count; ++v)
      store_lanes<lanes>(product, top + slice->rows[0] + v * lanes, sums.vectors[v]);
  };

  for (; window < last; ++window) {
    top = window->row;
    for (const Slice<I>* const end = all.slices.data() + window[1].slice; slice < end; ++slice) {
      const std::ptrdiff_t steps = slice->steps;
      if (slice->kind == SliceKind::narrow) {
        store_gathered(product.x.data + slice->base, narrow);
        narrow += steps * slice_rows;
      } else if (slice->kind == SliceKind::diagonals) {
        store_diagonals();
        wide += steps;
      } else if (slice->kind == SliceKind::wide) {
        store_gathered(product.x.data, wide);
        wide += steps * slice_rows;
      } else if (slice->kind == SliceKind::twins) {
        slice = store_twin_slices(shared, top, slice, end) - 1;
      } else {
        store_unsliced(shared, top, *slice);
      }
      values += steps * slice_rows;
    }
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <RealValue R, Index I>
SlicesKernel<R, I> slices_kernel() {
  return SPARSA_BEST_GATHERING_TARGET(multiply_slices, R, I);
}

#define SPARSA_INSTANTIATE(I)                      \
  template SlicesKernel<float, I> slices_kernel(); \
  template SlicesKernel<double, I> slices_kernel();
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
