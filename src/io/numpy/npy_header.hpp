// The header of a .npy file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <sparsa/types.hpp>

#include "io/archive/input.hpp"

namespace sparsa::io {

struct NpyHeader {
  /// NumPy's name for the element type: byte order, kind and size, as in "<f8".
  std::string dtype;
  std::vector<std::int64_t> shape;
  Layout layout = Layout::row_major;
};

NpyHeader read_npy_header(Input& input);
std::string to_bytes(const NpyHeader& header);

/// Throws FormatError if the member ends early.
void read_exactly(Input& input, void* bytes, std::size_t count);

}  // namespace sparsa::io
