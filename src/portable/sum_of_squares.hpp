// A sum of squares that neither overflows nor underflows, in one pass (Blue's method): very large
// and very small numbers are scaled by powers of two and summed apart from the rest.
#pragma once

#include <cmath>

#include <sparsa/types.hpp>

namespace sparsa::portable {

struct SumOfSquares {
  static constexpr double small_below = 0x1p-511;
  static constexpr double large_above = 0x1p486;
  static constexpr double small_scale = 0x1p537;
  static constexpr double large_scale = 0x1p-538;

  double small;
  double medium;  // NaN lands here.
  double large;

  SPARSA_HOST_DEVICE static SumOfSquares of(double x) {
    const double size = x < 0 ? -x : x;
    if (size < small_below) return {square(x * small_scale), 0, 0};
    if (size > large_above) return {0, 0, square(x * large_scale)};
    return {0, square(x), 0};
  }

  /// A float's square is always within double's range.
  SPARSA_HOST_DEVICE static SumOfSquares of(float x) { return {0, square(x), 0}; }

  friend SPARSA_HOST_DEVICE SumOfSquares operator+(SumOfSquares a, SumOfSquares b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }

  SPARSA_HOST_DEVICE double root() const {
    if (std::isnan(medium) || (small == 0 && large == 0)) return std::sqrt(medium);
    return std::hypot(std::hypot(std::sqrt(small) / small_scale, std::sqrt(medium)),
                      std::sqrt(large) / large_scale);
  }

 private:
  SPARSA_HOST_DEVICE static double square(double x) { return x * x; }
};

}  // namespace sparsa::portable
