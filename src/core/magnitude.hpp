// The magnitude of a value, for loops that take many.
#pragma once

#include <cmath>
#include <limits>

#include <sparsa/complex.hpp>

namespace sparsa {

/// As `abs`, which is several times slower and so is kept for the ends of the range.
template <class V>
SPARSA_HOST_DEVICE auto magnitude(V x) {
  if constexpr (!RealValue<V>) {
    using Limits = std::numeric_limits<decltype(x.re)>;
#ifdef SPARSA_GPU_PASS
    // Kernels compare magnitudes that they compute in several places, and all must round alike.
    const auto square = std::fma(x.re, x.re, x.im * x.im);
#else
    const auto square = x.re * x.re + x.im * x.im;
#endif
    if (square >= Limits::min() / Limits::epsilon() && square <= Limits::max()) {
      return std::sqrt(square);
    }
  }
  return abs(x);
}

}  // namespace sparsa
