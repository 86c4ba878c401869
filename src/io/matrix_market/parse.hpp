// Turns a chunk of entry lines into numbers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "io/matrix_market/header.hpp"

namespace sparsa::io {

/// The entries of one chunk. Its arrays are reused from chunk to chunk.
template <RealValue R>
struct Batch {
  std::int64_t count = 0;
  /// Zero-based, and unused for an array.
  Buffer<std::int64_t> rows;
  Buffer<std::int64_t> cols;
  /// `numbers_a_line()` for each entry.
  Buffer<R> numbers;
  /// Where each word of the text starts.
  Buffer<std::uint32_t> words;
  /// For each comment or blank line, how many entries come before it.
  std::vector<std::int32_t> skipped;
  /// About the line after all these, at which parsing stopped.
  std::optional<BadLine> error;
};

/// `text` comes from Chunks. Numbers are rounded once, straight to R.
template <RealValue R>
void parse_entries(std::string_view text, const MatrixMarketHeader& header, Batch<R>& batch);

template <Value T>
void store_values(const Batch<Real<T>>& batch, Field field, T* values) {
  const Real<T>* const numbers = batch.numbers.data();
  if (field == Field::pattern) {
    std::fill_n(values, batch.count, T{1});
  } else if (field == Field::complex) {
    std::copy_n(reinterpret_cast<const T*>(numbers), batch.count, values);
  } else {
    std::copy_n(numbers, batch.count, values);
  }
}

}  // namespace sparsa::io
