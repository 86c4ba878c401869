#include "portable/toolbox/rowwise.hpp"

#include <type_traits>

#include "core/magnitude.hpp"
#include "portable/segments.hpp"
#include "portable/sum_of_squares.hpp"

namespace sparsa::portable {
namespace {

using detail::Axis;

template <class Backend, Index I, class... Steps>
void reduce_along(Backend backend, [[maybe_unused]] Axis axis, Pattern<I> a, Steps... steps) {
  if constexpr (std::is_same_v<Backend, cpu::Backend>) {
    if (axis == Axis::cols) return reduce_columns(backend, a, steps...);
  }
  reduce_rows(backend, a, steps...);
}

/// The sum or the largest of magnitudes. Either is NaN if one of them is.
struct CombineMagnitudes {
  bool add;

  SPARSA_HOST_DEVICE double operator()(double a, double b) const {
    if (add) return a + b;
    return a < b || std::isnan(b) ? b : a;
  }
};

template <class V>
SPARSA_HOST_DEVICE SumOfSquares square_of(V x) {
  if constexpr (RealValue<V>) {
    return SumOfSquares::of(x);
  } else {
    return SumOfSquares::of(x.re) + SumOfSquares::of(x.im);
  }
}

}  // namespace

template <class Backend, Value T, Index I>
void sum_along(Backend backend, Axis axis, Pattern<I> a, const I* order, const T* values,
               std::int64_t stride, T* sums) {
  using V = Native<Backend, T>;
  using Wide = std::conditional_t<RealValue<T>, double, Complex<double>>;
  const V* const in = native(backend, values);
  V* const out = native(backend, sums);
  reduce_along(
      backend, axis, a, Wide(0), Plus{},
      [=] SPARSA_KERNEL(std::int64_t k) {
        return Wide(in[(order != nullptr ? order[k] : k) * stride]);
      },
      [=] SPARSA_KERNEL(std::int64_t line, Wide sum) { out[line] = V(sum); });
}

template <class Backend, Value T, Index I>
void norms_along(Backend backend, Axis axis, CsrView<const T, I> a, Norm norm, Real<T>* norms) {
  using R = Real<T>;
  const auto* const values = native(backend, a.values());
  if (norm == Norm::two) {
    reduce_along(
        backend, axis, pattern(a), SumOfSquares{}, Plus{},
        [=] SPARSA_KERNEL(std::int64_t k) { return square_of(values[k]); },
        [=] SPARSA_KERNEL(std::int64_t line, SumOfSquares sum) { norms[line] = R(sum.root()); });
  } else {
    reduce_along(
        backend, axis, pattern(a), 0.0, CombineMagnitudes{norm == Norm::one},
        [=] SPARSA_KERNEL(std::int64_t k) -> double { return magnitude(values[k]); },
        [=] SPARSA_KERNEL(std::int64_t line, double result) { norms[line] = R(result); });
  }
}

template <class Backend, Value T, Index I>
void read_diagonal(Backend backend, CsrView<const T, I> a, std::int64_t row, std::int64_t col,
                   std::int64_t count, T* elements) {
  using V = Native<Backend, T>;
  const auto m = native(backend, a);
  V* const out = native(backend, elements);
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t i) {
    const I end = m.offsets[row + i + 1];
    const I k = lower_bound(m.indices, m.offsets[row + i], end, col + i);
    out[i] = k < end && m.indices[k] == col + i ? m.values[k] : V(0);
  });
}

template <class Backend, Value T, Index I>
void scale_along(Backend backend, Axis axis, CsrView<const T, I> a, VectorView<const T> factors,
                 T* values) {
  const auto m = native(backend, a);
  const auto factor = strided(backend, factors);
  auto* const out = native(backend, values);
  if (axis == Axis::cols) {
    for_each(backend, m.nnz,
             [=] SPARSA_KERNEL(std::int64_t k) { out[k] = m.values[k] * factor(m.indices[k], 0); });
  } else {
    for_each_run(backend, pattern(a), [=] SPARSA_KERNEL(I row, I first, I last) {
      const auto of_row = factor(row, 0);
      for (I k = first; k < last; ++k) out[k] = m.values[k] * of_row;
    });
  }
}

#define SPARSA_INSTANTIATE(T, I)                                                           \
  template void sum_along(Target, Axis, Pattern<I>, const I*, const T*, std::int64_t, T*); \
  template void norms_along(Target, Axis, CsrView<const T, I>, Norm, Real<T>*);            \
  template void read_diagonal(Target, CsrView<const T, I>, std::int64_t, std::int64_t,     \
                              std::int64_t, T*);                                           \
  template void scale_along(Target, Axis, CsrView<const T, I>, VectorView<const T>, T*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
