// From the flags and the files' headers to the C++ types that a command works in.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <initializer_list>

#include <sparsa/io.hpp>

#include "arguments.hpp"

namespace sparsa::cli {

struct NumberTypes {
  NumberTypes(const Settings& settings, std::initializer_list<FileHeader> files) {
    for (const FileHeader& file : files) {
      if (file.field == Field::complex) value = ValueType::c128;
      const int copies = file.symmetry == Symmetry::general ? 1 : 2;
      wide |= std::max(file.rows, file.cols) > INT32_MAX || file.entries > INT32_MAX / copies;
    }
    value = settings.type.value_or(value);
  }

  /// Calls a lambda `[&]<class T, class I> {...}`.
  template <class Body>
  auto call(Body body) const {
    if (value == ValueType::f32) return call_with<float>(body);
    if (value == ValueType::f64) return call_with<double>(body);
    if (value == ValueType::c64) return call_with<std::complex<float>>(body);
    return call_with<std::complex<double>>(body);
  }

  ValueType value = ValueType::f64;
  bool wide = false;  ///< Whether indices take 64 bits.

 private:
  template <Value T, class Body>
  auto call_with(Body& body) const {
    return wide ? body.template operator()<T, std::int64_t>()
                : body.template operator()<T, std::int32_t>();
  }
};

}  // namespace sparsa::cli
