// Element types that are known at run time, and the way from them to C++ types.
#pragma once

#include <array>
#include <complex>
#include <cstdint>

#include <sparsa/error.hpp>
#include <sparsa/types.hpp>

namespace sparsa::python {

enum class Type : std::uint8_t { float32, float64, complex64, complex128, int32, int64 };

/// As NumPy calls them.
inline constexpr std::array type_names{"float32",    "float64", "complex64",
                                       "complex128", "int32",   "int64"};

constexpr const char* name(Type type) { return type_names[static_cast<int>(type)]; }

constexpr bool is_index(Type type) { return type == Type::int32 || type == Type::int64; }
constexpr bool is_complex(Type type) { return type == Type::complex64 || type == Type::complex128; }

constexpr std::int64_t bytes_of(Type type) {
  return std::array{4, 8, 8, 16, 4, 8}[static_cast<int>(type)];
}

template <class T>
inline constexpr Type type_of =
    Index<T>       ? (sizeof(T) == 4 ? Type::int32 : Type::int64)
    : RealValue<T> ? (sizeof(T) == 4 ? Type::float32 : Type::float64)
                   : (sizeof(T) == 8 ? Type::complex64 : Type::complex128);

/// Becomes Python's TypeError.
class WrongType : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void refuse_type(Type found, const char* wanted);

inline void require_type(Type found, Type wanted) {
  if (found != wanted) refuse_type(found, name(wanted));
}

/// Calls a lambda `[&]<class T> {...}`.
template <class Body>
auto with_value(Type type, Body body) {
  if (type == Type::float32) return body.template operator()<float>();
  if (type == Type::float64) return body.template operator()<double>();
  if (type == Type::complex64) return body.template operator()<std::complex<float>>();
  if (type == Type::complex128) return body.template operator()<std::complex<double>>();
  refuse_type(type, "floating-point numbers");
}

/// Calls a lambda `[&]<class I> {...}`.
template <class Body>
auto with_index(Type type, Body body) {
  if (type == Type::int32) return body.template operator()<std::int32_t>();
  if (type == Type::int64) return body.template operator()<std::int64_t>();
  refuse_type(type, "integers");
}

/// Calls a lambda `[&]<class T, class I> {...}`.
template <class Body>
auto with_types(Type value, Type index, Body body) {
  return with_value(value, [&]<class T> {
    return with_index(index, [&]<class I> { return body.template operator()<T, I>(); });
  });
}

/// Any number that Python passes or is given.
using Number = std::complex<double>;

template <Value T>
T value_of(Number number) {
  if constexpr (ComplexValue<T>) {
    return T(number);
  } else {
    if (number.imag() != 0) refuse_type(Type::complex128, "a real number");
    return static_cast<T>(number.real());
  }
}

}  // namespace sparsa::python
