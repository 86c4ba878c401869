// The arrays of a result that is still being filled.
#pragma once

#include <cstdint>
#include <utility>

#include <sparsa/compressed.hpp>

#include "core/native.hpp"

namespace sparsa {

template <Value T, Index I>
struct CsrArrays {
  /// All three uninitialised. Throws IndexOverflow if I cannot hold the sizes.
  CsrArrays(std::int64_t rows, std::int64_t columns, std::int64_t nnz, Device device)
      : CsrArrays(checked_offsets(rows, columns, nnz, device), columns, nnz) {}

  CsrArrays(Buffer<I> known_offsets, std::int64_t columns, std::int64_t nnz)
      : cols(columns),
        offsets(std::move(known_offsets)),
        indices(nnz, offsets.device()),
        values(nnz, offsets.device()) {}

  Pattern<I> pattern() const {
    return {static_cast<I>(offsets.size() - 1), static_cast<I>(cols),
            static_cast<I>(indices.size()), offsets.data(), indices.data()};
  }

  Csr<T, I> finish() {
    const std::int64_t rows = offsets.size() - 1;
    return {unchecked, rows, cols, std::move(offsets), std::move(indices), std::move(values)};
  }

  std::int64_t cols;
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<T> values;

 private:
  static Buffer<I> checked_offsets(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                                   Device device) {
    detail::check_sizes<I>(rows, cols, nnz);
    return {rows + 1, device};
  }
};

}  // namespace sparsa
