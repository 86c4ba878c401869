// Complex arithmetic that is the same in host code and in a kernel.
#pragma once

#include <cstddef>

#include <sparsa/types.hpp>

namespace sparsa {

/// Laid out as `std::complex<R>`, and by default aligned for one vector load, as `float2` is.
template <RealValue R, std::size_t Alignment = 2 * sizeof(R)>
struct alignas(Alignment) Complex {
  R re;
  R im;

  Complex() = default;
  SPARSA_HOST_DEVICE constexpr Complex(R real, R imag = 0) : re(real), im(imag) {}

  SPARSA_HOST_DEVICE constexpr Complex& operator+=(Complex z) { return *this = *this + z; }

  friend SPARSA_HOST_DEVICE constexpr Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend SPARSA_HOST_DEVICE constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend SPARSA_HOST_DEVICE constexpr Complex conj(Complex z) { return {z.re, -z.im}; }
};

}  // namespace sparsa
