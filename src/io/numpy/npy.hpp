// NumPy's .npy format: a header that is a Python dictionary, then the elements as in memory.
#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <sparsa/io.hpp>

#include "io/archive/output.hpp"
#include "io/numpy/npy_header.hpp"

namespace sparsa::io {

struct NpyArray {
  std::vector<std::int64_t> shape;
  Layout layout = Layout::row_major;
  Field field = Field::real;
  /// Whatever the file's type, one of sparsa's that holds it. A string has its ASCII characters.
  std::variant<std::string, Buffer<std::int32_t>, Buffer<std::int64_t>, Buffer<float>,
               Buffer<double>, Buffer<std::complex<float>>, Buffer<std::complex<double>>>
      elements;

  std::int64_t size() const;
  /// How many elements apart the neighbours along `axis` are.
  std::int64_t stride(std::ptrdiff_t axis) const;

  /// Hands the elements over as values or indices, without a copy if they have that type. Throws
  /// FormatError if one does not fit.
  template <class T>
  Buffer<T> take();
};

/// Reads the current member of `input`.
NpyArray read_npy(Input& input, const Progress& progress);

/// An array to write: its header, and a view of the elements that do not follow it already.
struct NpyBytes {
  std::string header;
  std::string_view elements;
};

template <class T>
NpyBytes npy_bytes(const T* elements, const std::vector<std::int64_t>& shape,
                   Layout layout = Layout::row_major) {
  std::string kind = Index<T> ? "<i" : "<f";
  if (ComplexValue<T>) kind = "<c";
  std::size_t bytes = sizeof(T);
  for (const std::int64_t extent : shape) bytes *= extent;
  return {to_bytes({kind + std::to_string(sizeof(T)), shape, layout}),
          {reinterpret_cast<const char*>(elements), bytes}};
}

/// Arrays by name, without the extension.
using NpyMembers = std::map<std::string, NpyBytes>;

void write_npy(Output& output, const NpyMembers& members, const Progress& progress);

}  // namespace sparsa::io
