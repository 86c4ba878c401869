// The banner and the size line of a Matrix Market file.
#pragma once

#include <cstdint>

#include <sparsa/io.hpp>

#include "io/matrix_market/text.hpp"

namespace sparsa::io {

struct MatrixMarketHeader : FileHeader {
  std::int64_t size_line = 0;

  int indices_a_line() const {
    if (dense) return 0;
    return vector ? 1 : 2;
  }
  int numbers_a_line() const {
    if (field == Field::pattern) return 0;
    return field == Field::complex ? 2 : 1;
  }
};

/// Leaves `chunks` at the line after the size line.
MatrixMarketHeader read_header(Chunks& chunks);

}  // namespace sparsa::io
