// A Matrix Market file as a matrix.
#pragma once

#include <optional>

#include "io/matrix_market/header.hpp"
#include "io/stored.hpp"

namespace sparsa::io {

class MatrixMarketReader {
 public:
  /// Reads the header from the current member of `input`.
  explicit MatrixMarketReader(Input& input) : chunks_(input), header_(read_header(chunks_)) {}

  const MatrixMarketHeader& header() const { return header_; }

  /// Triplets in the file's order, unless they are to be `compressed` by rows or by columns.
  template <Value T, Index I>
  Stored<T, I> read_coordinates(std::optional<Layout> compressed, const Progress& progress);

  template <Value T>
  Dense<T> read_array(const Progress& progress);

  template <Value T>
  void read_batches(const TakeBatch<T>& take, const Progress& progress);

  /// `input` is the one that the header came from, and has `plain_bytes`.
  template <Value T>
  void read_slice(Input& input, Slice slice, const TakeBatch<T>& take, const Progress& progress);

 private:
  Chunks chunks_;
  MatrixMarketHeader header_;
};

}  // namespace sparsa::io
