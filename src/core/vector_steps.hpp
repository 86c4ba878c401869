// What the back ends of the vector steps share.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>

#include <sparsa/vector_steps.hpp>

#include "core/native.hpp"

namespace sparsa::vector_steps {

template <Value T>
using PlainStep = typename Step<T>::Plain;

/// Where a pass puts its inner products. Each of its parts leaves `partial[product * parts + part]`
/// and, unless there are no `results`, these are then added up.
struct Totals {
  Complex<double>* partial;
  int most_parts;
  unsigned* arrivals;  ///< One for each column. Zero between passes.
  Scalar* results;
};

/// The widest basis that a back end projects on at once.
inline constexpr int most_columns = 64;

/// y = alpha * basis * weights + beta * y.
template <class V>
struct Combination {
  std::int64_t rows;
  std::int64_t cols;
  double alpha;
  Strided<const V> basis;
  const Scalar* weights;
  double beta;
  Strided<V> y;
};

template <class V>
struct Projection {
  std::int64_t rows;
  int cols;
  Strided<const V> basis;
  Strided<const V> x;
};

template <class V>
SPARSA_HOST_DEVICE V narrowed(Complex<double> z) {
  if constexpr (RealValue<V>) {
    return static_cast<V>(z.re);
  } else {
    return static_cast<V>(z);
  }
}

/// What inner products of V are added in.
template <class V>
using Wide = std::conditional_t<RealValue<V>, double, Complex<double>>;

template <class V>
SPARSA_HOST_DEVICE Wide<V> wide_product(V x, V y) {
  return conj(Wide<V>(x)) * Wide<V>(y);
}

/// Each numerator is divided before the next is multiplied, which keeps the steps in range.
SPARSA_HOST_DEVICE inline Complex<double> value_of(const Coefficient& c) {
  Complex<double> quotient = 1;
  for (int i = 0; i < Coefficient::most_factors; ++i) {
    Complex<double> factor = 1;
    if (c.numerators[i] != nullptr) factor = Complex<double>(*c.numerators[i]);
    if (c.denominators[i] != nullptr) factor /= Complex<double>(*c.denominators[i]);
    quotient *= factor;
  }
  return c.is_root ? c.constant * std::sqrt(quotient.re) : c.constant * quotient;
}

/// Whether coefficient k, which has this value, lets the step run.
template <Value T>
SPARSA_HOST_DEVICE bool allows(const PlainStep<T>& step, int k, Complex<double> value) {
  const int condition = k - PlainStep<T>::first_condition;
  if (condition >= step.condition_count) return true;
  if (condition >= 0) return value.re > step.floors[condition] && value.re <= DBL_MAX;
  constexpr double largest = std::numeric_limits<Real<T>>::max();
  return std::fabs(value.re) <= largest && std::fabs(value.im) <= largest;
}

}  // namespace sparsa::vector_steps
