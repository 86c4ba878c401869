// Between Reference and sparsa's matrices of each value and index type.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>

#include "support/reference.hpp"

namespace sparsa::test {

template <Value T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// Real types drop the imaginary part.
template <Value T>
T narrow(Scalar value) {
  if constexpr (ComplexValue<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

/// What T keeps of the values.
template <Value T>
Reference rounded(Reference a) {
  for (Scalar& value : a.values) value = narrow<T>(value);
  return a;
}

template <Value T = double, Index I = std::int32_t>
Csr<T, I> upload(const Reference& a, Device device);

/// Keeps their order and their duplicates.
template <Value T = double, Index I = std::int32_t>
Coo<T, I> upload(std::int64_t rows, std::int64_t cols, const std::vector<Triplet>& triplets,
                 Device device);

/// The arrays just as they are stored, canonical or not.
template <Value T, Index I>
Reference download(const Csr<T, I>& a);

template <Value T, Index I>
std::vector<Triplet> download(const Coo<T, I>& a);

template <Value T>
std::string value_name() {
  const std::string real = sizeof(Real<T>) == 4 ? "float" : "double";
  return ComplexValue<T> ? "complex " + real : real;
}

/// Calls a lambda `[&]<class T> {...}` for the four value types; failures name the type.
template <class Body>
void for_each_value_type(Body body) {
  const auto run = [&]<class T> {
    SCOPED_TRACE(value_name<T>());
    body.template operator()<T>();
  };
  run.template operator()<double>();
  run.template operator()<float>();
  run.template operator()<std::complex<double>>();
  run.template operator()<std::complex<float>>();
}

/// Calls a lambda `[&]<class T, class I> {...}` for the eight pairs. It is compiled eight times, so
/// it should only upload, call and download, and leave the rest to functions on Reference.
template <class Body>
void for_each_type_pair(Body body) {
  for_each_value_type([&]<class T> {
    body.template operator()<T, std::int32_t>();
    SCOPED_TRACE("64-bit indices");
    body.template operator()<T, std::int64_t>();
  });
}

}  // namespace sparsa::test
