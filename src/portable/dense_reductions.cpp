#include "portable/dense_reductions.hpp"

#include "core/strides.hpp"
#include "portable/sum_of_squares.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {

template <class V>
using Wide = std::conditional_t<RealValue<V>, double, Complex<double>>;

struct Itself {
  template <class V>
  SPARSA_HOST_DEVICE Wide<V> operator()(V z) const {
    return z;
  }
};

struct Square {
  template <class V>
  SPARSA_HOST_DEVICE double operator()(V z) const {
    const Wide<V> w = z;
    return RealValue<V> ? real(w) * real(w) : real(w) * real(w) + imag(w) * imag(w);
  }
};

struct ScaledSquare {
  template <class V>
  SPARSA_HOST_DEVICE SumOfSquares operator()(V z) const {
    return SumOfSquares::of(real(z)) + SumOfSquares::of(imag(z));
  }
};

/// Adds `term(element)` over the elements, in the order in which they are stored.
template <class Sum, class Backend, Value T, class Term>
Sum sum_over(Backend backend, DenseView<const T> a, Term term) {
  if (a.layout() == Layout::col_major) a = a.transpose();
  if (is_packed(a, Layout::row_major)) {
    const auto* const elements = native(backend, a.data());
    return reduce(backend, a.size(), Sum{}, Plus{},
                  [=] SPARSA_KERNEL(std::int64_t k) -> Sum { return term(elements[k]); });
  }
  const auto lines = strided(backend, a);
  const std::int64_t length = a.cols();
  return reduce(backend, a.size(), Sum{}, Plus{}, [=] SPARSA_KERNEL(std::int64_t k) -> Sum {
    return term(k < length ? lines(0, k) : lines(k / length, k % length));
  });
}

template <class Backend, Value T>
double norm(Backend backend, DenseView<const T> a) {
  const auto squares = sum_over<double>(backend, a, Square{});
  if constexpr (std::same_as<Real<T>, double>) {
    // Above this, all that can have underflowed is less than one rounding.
    constexpr double least_trusted = 0x1p-900;
    if (!(squares >= least_trusted && std::isfinite(squares))) {
      return sum_over<SumOfSquares>(backend, a, ScaledSquare{}).root();
    }
  }
  return std::sqrt(squares);
}

template <class Backend, Value T>
T sum(Backend backend, DenseView<const T> a) {
  using Sum = std::conditional_t<ComplexValue<T>, Complex<double>, double>;
  return static_cast<Native<Backend, T>>(sum_over<Sum>(backend, a, Itself{}));
}

#define SPARSA_INSTANTIATE(T)                       \
  template double norm(Target, DenseView<const T>); \
  template T sum(Target, DenseView<const T>);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
