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
    return imag(factor.value) == 0 ? real(factor.value) * x : factor.value * x;
  }
};

}  // namespace sparsa::portable
