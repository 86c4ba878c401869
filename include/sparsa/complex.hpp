// Complex arithmetic that is the same in host code and in a kernel.
#pragma once

#include <cmath>
#include <complex>
#include <concepts>
#include <cstddef>
#include <limits>

#include <sparsa/types.hpp>

namespace sparsa {
namespace detail {

/// `float2` or `double2`, which are also `cuComplex`, `hipDoubleComplex` and their kin.
template <class Pair, class R>
concept VendorPair = std::same_as<decltype(Pair::x), R> && std::same_as<decltype(Pair::y), R> &&
                     sizeof(Pair) == 2 * sizeof(R);

}  // namespace detail

/// Laid out as `std::complex<R>`, and by default aligned for one vector load, as `float2` is.
/// Converts to and from both without a cast, in a kernel too.
template <RealValue R, std::size_t Alignment = 2 * sizeof(R)>
struct alignas(Alignment) Complex {
  R re;
  R im;

  Complex() = default;
  SPARSA_HOST_DEVICE constexpr Complex(R real, R imag = 0) : re(real), im(imag) {}

  /// Only a loss of precision needs a cast.
  template <RealValue From, std::size_t FromAlignment>
  SPARSA_HOST_DEVICE constexpr explicit(sizeof(From) > sizeof(R))
      Complex(Complex<From, FromAlignment> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  // A kernel cannot call the members of `std::complex`, but it can copy its bits.
  template <RealValue From>
  SPARSA_HOST_DEVICE explicit(sizeof(From) > sizeof(R)) Complex(const std::complex<From>& z)
      : Complex(__builtin_bit_cast(Complex<From>, z)) {}
  SPARSA_HOST_DEVICE operator std::complex<R>() const {
    return __builtin_bit_cast(std::complex<R>, *this);
  }

  template <detail::VendorPair<R> Pair>
  SPARSA_HOST_DEVICE constexpr Complex(const Pair& z) : re(z.x), im(z.y) {}
  template <detail::VendorPair<R> Pair>
  SPARSA_HOST_DEVICE constexpr operator Pair() const {
    return {re, im};
  }

  SPARSA_HOST_DEVICE constexpr R real() const { return re; }
  SPARSA_HOST_DEVICE constexpr R imag() const { return im; }

  SPARSA_HOST_DEVICE constexpr Complex& operator+=(Complex z) { return *this = *this + z; }
  SPARSA_HOST_DEVICE constexpr Complex& operator-=(Complex z) { return *this = *this - z; }
  SPARSA_HOST_DEVICE constexpr Complex& operator*=(Complex z) { return *this = *this * z; }
  SPARSA_HOST_DEVICE constexpr Complex& operator*=(R x) { return *this = *this * x; }
  SPARSA_HOST_DEVICE Complex& operator/=(Complex z) { return *this = *this / z; }

  friend SPARSA_HOST_DEVICE constexpr bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
  friend SPARSA_HOST_DEVICE constexpr Complex operator-(Complex z) { return {-z.re, -z.im}; }
  friend SPARSA_HOST_DEVICE constexpr Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend SPARSA_HOST_DEVICE constexpr Complex operator-(Complex a, Complex b) {
    return {a.re - b.re, a.im - b.im};
  }
  friend SPARSA_HOST_DEVICE constexpr Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend SPARSA_HOST_DEVICE constexpr Complex operator*(Complex z, R x) {
    return {z.re * x, z.im * x};
  }
  friend SPARSA_HOST_DEVICE constexpr Complex operator*(R x, Complex z) { return z * x; }
  friend SPARSA_HOST_DEVICE constexpr Complex operator/(Complex z, R x) {
    return {z.re / x, z.im / x};
  }

  /// Neither overflows nor underflows when the quotient is representable: Smith's method, with the
  /// refinements of Baudin and Smith (2012).
  friend SPARSA_HOST_DEVICE Complex operator/(Complex a, Complex b) {
    if (b.im == 0) return a / b.re;
    if (std::fabs(b.im) > std::fabs(b.re)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const R a_scale = a.safe_scale();
    const R b_scale = b.safe_scale();
    a *= a_scale;
    b *= b_scale;
    return Complex(real_quotient(a, b), real_quotient({a.im, -a.re}, b)) * (b_scale / a_scale);
  }

 private:
  static constexpr R epsilon = std::numeric_limits<R>::epsilon();
  static constexpr R near_overflow = std::numeric_limits<R>::max() / 2;
  static constexpr R near_underflow = std::numeric_limits<R>::min() / epsilon;

  /// A power of two that moves this number away from the ends of R's range.
  SPARSA_HOST_DEVICE R safe_scale() const {
    const R size = std::fmax(std::fabs(re), std::fabs(im));
    if (size > near_overflow) return R(0.5);
    return size < near_underflow ? 1 / (epsilon * epsilon) : 1;
  }

  /// The real part of a / b for |b.im| <= |b.re|, regrouped where a step would underflow.
  SPARSA_HOST_DEVICE static R real_quotient(Complex a, Complex b) {
    const R ratio = b.im / b.re;
    const R divisor = b.re + b.im * ratio;
    if (ratio == 0) return (a.re + b.im * (a.im / b.re)) / divisor;
    if (a.im * ratio == 0) return a.re / divisor + a.im / divisor * ratio;
    return (a.re + a.im * ratio) / divisor;
  }
};

template <RealValue R>
Complex(std::complex<R>) -> Complex<R>;

template <class R, std::size_t A>
SPARSA_HOST_DEVICE constexpr R real(Complex<R, A> z) {
  return z.re;
}
template <class R, std::size_t A>
SPARSA_HOST_DEVICE constexpr R imag(Complex<R, A> z) {
  return z.im;
}
template <class R, std::size_t A>
SPARSA_HOST_DEVICE constexpr Complex<R, A> conj(Complex<R, A> z) {
  return {z.re, -z.im};
}
/// The squared magnitude.
template <class R, std::size_t A>
SPARSA_HOST_DEVICE constexpr R abs2(Complex<R, A> z) {
  return z.re * z.re + z.im * z.im;
}
/// Neither overflows nor underflows when the magnitude is representable.
template <class R, std::size_t A>
SPARSA_HOST_DEVICE R abs(Complex<R, A> z) {
  return std::hypot(z.re, z.im);
}

// The same for real numbers, so that one kernel serves every value type.

template <RealValue R>
SPARSA_HOST_DEVICE constexpr R real(R x) {
  return x;
}
template <RealValue R>
SPARSA_HOST_DEVICE constexpr R imag(R) {
  return 0;
}
template <RealValue R>
SPARSA_HOST_DEVICE constexpr R conj(R x) {
  return x;
}
template <RealValue R>
SPARSA_HOST_DEVICE constexpr R abs2(R x) {
  return x * x;
}
template <RealValue R>
SPARSA_HOST_DEVICE R abs(R x) {
  return std::fabs(x);
}

}  // namespace sparsa
