// Rows times a contiguous vector, one by one, for a matrix of scalars that is stored by rows.

#include "core/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

#if SPARSA_TARGET_HAS_MASKS

/// A vector whose lanes add up to the row's sum.
template <RealValue R, Index I>
HWY_INLINE Gathered<R> row_terms(const BlockRows<R, I>& a, std::int64_t row, const R* x) {
  std::ptrdiff_t k = a.offsets[row];
  const std::ptrdiff_t end = a.offsets[row + 1];
  Gathered<R> sums{};
  fetch_ahead_of(a.values + k);
  for (; end - k > 8; k += 8) {
    fetch_ahead_of(a.values + k + 8);
    fetch_ahead_of(a.indices + k);
    sums += load<8>(a.values + k) * gather(x, a.indices + k);
  }
  const auto rest = first_lanes(end - k);
  return sums +
         load_masked(a.values + k, rest) * gather_masked(x, load_masked(a.indices + k, rest), rest);
}

template <RealValue R, Index I>
HWY_INLINE R row_sum(const BlockRows<R, I>& a, std::int64_t row, const R* x) {
  return sum_of_lanes<R, 8>(row_terms(a, row, x));
}

#else

template <RealValue R, Index I>
HWY_INLINE R row_sum(const BlockRows<R, I>& a, std::int64_t row, const R* x) {
  constexpr int lanes = gathered_lanes<R>;
  constexpr int pair = 2 * lanes;
  const auto terms = [&](std::ptrdiff_t k)
                         HWY_ATTR { return load<lanes>(a.values + k) * gather(x, a.indices + k); };
  std::ptrdiff_t k = a.offsets[row];
  const std::ptrdiff_t end = a.offsets[row + 1];
  fetch_ahead_of(a.values + k);
  fetch_ahead_of(a.indices + k);
  R sum = 0;
  if (k + lanes <= end) {
    Vector<R, lanes> sums = terms(k);
    for (k += lanes; k + pair <= end; k += pair) {
      fetch_ahead_of(a.values + k + lanes);
      fetch_ahead_of(a.indices + k);
      sums += terms(k) + terms(k + lanes);
    }
    if (k + lanes <= end) sums += terms(std::exchange(k, k + lanes));
    sum = sum_of_lanes<R, lanes>(sums);
  }
  SPARSA_UNROLLED
  for (int left = 0; left < lanes - 1; ++left) {
    if (k + left == end) break;
    sum += a.values[k + left] * x[a.indices[k + left]];
  }
  return sum;
}

#endif

/// Two entries at a time. The four kinds of product of their parts meet only at the end.
template <RealValue R, std::size_t Alignment, Index I>
HWY_INLINE Complex<R, Alignment> row_sum(const BlockRows<Complex<R, Alignment>, I>& a,
                                         std::int64_t row, const Complex<R, Alignment>* x) {
  Vector<R, 4> like{};
  Vector<R, 4> unlike{};
  const auto add = [&](Vector<R, 4> values, Vector<R, 2> first, Vector<R, 2> second) HWY_ATTR {
    const Vector<R, 4> both = __builtin_shufflevector(first, second, 0, 1, 2, 3);
    like += values * both;
    unlike += values * __builtin_shufflevector(both, both, 1, 0, 3, 2);
  };
  const auto x_of = [&](std::ptrdiff_t k) HWY_ATTR { return load<2>(&x[a.indices[k]].re); };
  std::ptrdiff_t k = a.offsets[row];
  const std::ptrdiff_t end = a.offsets[row + 1];
  for (; k + 2 <= end; k += 2) {
    fetch_ahead_of(a.values + k);
    add(load<4>(&a.values[k].re), x_of(k), x_of(k + 1));
  }
  if (k < end) add(Vector<R, 4>{a.values[k].re, a.values[k].im, 0, 0}, x_of(k), Vector<R, 2>{});
  const R sign = a.conjugated ? -1 : 1;
  return {like[0] + like[2] - sign * (like[1] + like[3]),
          unlike[0] + unlike[2] + sign * (unlike[1] + unlike[3])};
}

// Each kernel works on a copy of the product, so that the compiler knows that no store changes it.

template <class V, Index I>
HWY_NOINLINE void direct_rows(const Product<V, I>& shared, I first, I last) {
  const Product<V, I> product = shared;
  if (product.beta == V(0) && imag(product.alpha) == 0) {
    V* y = &product.y(first, 0);
    for (std::int64_t row = first; row < last; ++row, y += product.y.row_stride) {
      *y = real(product.alpha) * row_sum(product.a, row, product.x.data);
    }
    return;
  }
  for (I row = first; row < last; ++row) {
    product.store(row, 0, row_sum(product.a, row, product.x.data));
  }
}

/// The products of `count` entries, in one flat loop that no row's end interrupts.
template <RealValue R, Index I>
HWY_INLINE void list_products(const Product<R, I>& product, I first, int count, R* products) {
  constexpr int lanes = gathered_lanes<R>;
  const R* const values = product.a.values + first;
  const I* const indices = product.a.indices + first;
  int k = 0;
  for (; k + 8 <= count; k += 8) {
    fetch_ahead_of(values + k);
    fetch_ahead_of(indices + k);
    SPARSA_UNROLLED
    for (int at = k; at < k + 8; at += lanes) {
      store(load<lanes>(values + at) * gather(product.x.data, indices + at), products + at);
    }
  }
  for (; k < count; ++k) products[k] = values[k] * product.x.data[indices[k]];
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
