// The value, index and layout types that matrices are made of.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

/// Marks a function that may be called from host code and from a CUDA or HIP kernel.
#if defined(__CUDACC__) || defined(__HIP__)
#define SPARSA_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define SPARSA_HOST_DEVICE
#endif

namespace sparsa {

template <class T>
concept RealValue = std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept ComplexValue =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
concept Value = RealValue<T> || ComplexValue<T>;

template <class I>
concept Index = std::same_as<I, std::int32_t> || std::same_as<I, std::int64_t>;

namespace detail {

// A struct and not a decltype, which g++ and clang spell differently in a symbol.
template <class T>
struct RealOf : std::type_identity<T> {};

template <class R>
struct RealOf<std::complex<R>> : std::type_identity<R> {};

}  // namespace detail

/// The type of T's real part: `double` for both `double` and `std::complex<double>`.
template <Value T>
using Real = typename detail::RealOf<T>::type;

enum class Layout : std::uint8_t { row_major, col_major };

constexpr Layout transposed(Layout layout) {
  return layout == Layout::row_major ? Layout::col_major : Layout::row_major;
}

/// Selects the constructors that trust their arrays instead of validating them.
struct Unchecked {};
inline constexpr Unchecked unchecked;

}  // namespace sparsa
