// Every complex operation on one pair of numbers, written once for the host and for a kernel.
#pragma once

#include <complex>
#include <vector>

#include <sparsa/complex.hpp>

namespace sparsa::test {

template <class R>
struct ComplexResults {
  std::complex<R> a, b;  ///< The inputs.
  std::complex<R> sum, difference, product, quotient, conjugate, compound, through_pair;
  std::complex<float> narrowed;
  R re, im, squared, magnitude;

  /// `Pair` is float2 or double2, or a struct like them.
  template <class Pair>
  SPARSA_HOST_DEVICE void compute() {
    const Complex<R> x = a;
    const Complex<R> y = b;
    sum = x + y;
    difference = x - y;
    product = x * y;
    quotient = x / y;
    conjugate = conj(x);
    Complex<R> z = -x;
    compound = (((z += 1) -= y) *= 2) /= Complex<R>(0, 1);
    const Pair pair = x;
    through_pair = Complex<R>(Pair{pair.y, pair.x});
    narrowed = static_cast<Complex<float>>(Complex<double>(x));
    re = real(x);
    im = imag(x);
    squared = abs2(x);
    magnitude = abs(x);
  }
};

template <class R>
void compute_in_kernel(std::vector<ComplexResults<R>>& results);

}  // namespace sparsa::test
