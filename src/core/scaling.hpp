// A number times a stored value, as sums and products of sparse matrices define it.
#pragma once

#include <sparsa/complex.hpp>

namespace sparsa {

/// A zero factor ignores the value. A real one scales the two parts separately, so that 1 and -1
/// leave an infinite value free of NaN.
template <class V>
SPARSA_HOST_DEVICE V times(V factor, V value) {
  if (factor == V{0}) return V{0};
  return imag(factor) == 0 ? value * real(factor) : value * factor;
}

}  // namespace sparsa
