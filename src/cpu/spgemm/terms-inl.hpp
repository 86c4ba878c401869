// Walking a row of A, whose entries each select a row of B: the terms of a row of the product.

#include <cstddef>

#include "cpu/spgemm/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <RealValue R>
HWY_INLINE R times(R x, R y) {
  return x * y;
}

/// On vectors of two, because g++ fuses the operations of a plain complex product in some loops and
/// not in others, even when told not to.
template <RealValue R, std::size_t Alignment>
HWY_INLINE Complex<R, Alignment> times(Complex<R, Alignment> x, Complex<R, Alignment> y) {
  using Pair [[gnu::vector_size(2 * sizeof(R))]] = R;
  const Pair z = x.re * Pair{y.re, y.im} + Pair{-x.im, x.im} * Pair{y.im, y.re};
  return {z[0], z[1]};
}

template <class V, class Count>
HWY_INLINE void scale(V weight, const V* HWY_RESTRICT factors, Count count,
                      V* HWY_RESTRICT products) {
  std::ptrdiff_t k = 0;
  if constexpr (RealValue<V>) {
    const hn::CappedTag<V, 8> d;
    for (; k + std::ptrdiff_t{hn::MaxLanes(d)} <= count; k += hn::MaxLanes(d)) {
      hn::StoreU(hn::Mul(hn::Set(d, weight), hn::LoadU(d, factors + k)), d, products + k);
    }
  }
  for (; k < count; ++k) products[k] = times(weight, factors[k]);
}

template <Index I>
struct Terms {
  Pattern<I> a;
  Pattern<I> b;
  const Likeness* b_likeness;  ///< Null if no rows of B are twins.

  explicit Terms(const Factors<I>& factors)
      : a(factors.a),
        b(factors.b),
        b_likeness(factors.schedule->b_has_twins ? factors.schedule->b_likeness.data() : nullptr) {}

  /// Whether entry p of A selects the same columns as entry p - 1.
  bool repeats(I p) const {
    return b_likeness != nullptr && b_likeness[a.indices[p]] == Likeness::twin && p > 0 &&
           a.indices[p] == a.indices[p - 1] + 1;
  }

  /// Starts loading what entries after p will select from these arrays, which run alongside B's
  /// indices. The processor cannot foresee that, and waits for memory on a scattered matrix.
  template <I Distance = 16, class... Elements>
  HWY_INLINE void prefetch(I p, const Elements*... arrays) const {
    if (p >= a.nnz - 2 * Distance) return;
    __builtin_prefetch(b.offsets + a.indices[p + 2 * Distance]);
    const I k = a.indices[p + Distance];
    const I first = b.offsets[k];
    const I last = b.offsets[k + 1];
    (__builtin_prefetch(arrays + first), ...);
    (__builtin_prefetch(arrays + last - 1), ...);
  }
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
