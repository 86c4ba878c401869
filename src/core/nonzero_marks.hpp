// One bit for each element of a dense matrix, set where it is not zero.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

namespace sparsa {

/// Each row starts a new word, and bit b of its word w stands for column `w * bits + b`.
struct NonzeroMarks {
  using Word = std::uint32_t;
  static constexpr int bits = 32;

  std::int64_t rows;
  std::int64_t cols;
  Word* words;

  SPARSA_HOST_DEVICE std::int64_t words_in_row() const { return ceil_div(cols, bits); }
  SPARSA_HOST_DEVICE std::int64_t word_count() const { return rows * words_in_row(); }
};

}  // namespace sparsa
