// A number that scales many others.
#pragma once

#include <sparsa/complex.hpp>

namespace sparsa::portable {

/// A real factor scales each part of a complex number by itself, so that 1 changes nothing and an
/// infinite part does not turn the other into NaN.
template <class V>
struct Factor {
  V value;

  friend SPARSA_HOST_DEVICE V operator*(Factor factor, V x) {
    V product = real(factor.value) * x;
    if constexpr (!RealValue<V>) {
      const auto im = factor.value.im;
      product.re -= im == 0 ? 0 : im * x.im;
      product.im -= im == 0 ? 0 : -im * x.re;
    }
    return product;
  }
};

}  // namespace sparsa::portable
