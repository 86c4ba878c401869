// One row times a contiguous vector, for a matrix of scalars that is stored by rows.

#include "core/block_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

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

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
