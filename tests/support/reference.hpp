// A plain host matrix, and plain loops on it that give the answers to compare with. It serves every
// value and index type, so that tests need few templates.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace sparsa::test {

using Scalar = std::complex<double>;

struct Triplet {
  std::int64_t row;
  std::int64_t col;
  Scalar value;
};

/// Canonical CSR.
struct Reference {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> indices;
  std::vector<Scalar> values;

  std::int64_t nnz() const { return std::ssize(indices); }
  std::int64_t length(std::int64_t row) const { return offsets[row + 1] - offsets[row]; }
};

/// Duplicates add in the order given.
Reference from_triplets(std::int64_t rows, std::int64_t cols, std::vector<Triplet> triplets);

/// `from_rows({{1, 2}, {0, 3}})`. Zeros are not stored.
Reference from_rows(const std::vector<std::vector<Scalar>>& rows);

std::vector<Triplet> triplets_of(const Reference& a);

Reference transposed(const Reference& a);
Reference conjugated(Reference a);
Reference magnitudes(Reference a);

/// Entries that cancel stay stored.
Reference product(const Reference& a, const Reference& b);

/// The number of scalar multiplications in A * B.
std::int64_t product_count(const Reference& a, const Reference& b);

}  // namespace sparsa::test
