#include "support/reference.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sparsa::test {
namespace {

/// Real factors stay real, even infinite ones.
Scalar times(Scalar x, Scalar y) {
  return x.imag() == 0 && y.imag() == 0 ? Scalar(x.real() * y.real()) : x * y;
}

/// Adds the next row of `a`, from entries in any order.
void append_row(Reference& a, std::vector<Triplet>& entries) {
  std::ranges::stable_sort(entries, {}, &Triplet::col);
  for (const Triplet& entry : entries) {
    if (a.nnz() > a.offsets.back() && a.indices.back() == entry.col) {
      a.values.back() += entry.value;
    } else {
      a.indices.push_back(entry.col);
      a.values.push_back(entry.value);
    }
  }
  a.offsets.push_back(a.nnz());
  ++a.rows;
  entries.clear();
}

Reference without_rows(std::int64_t cols) {
  Reference a;
  a.cols = cols;
  return a;
}

}  // namespace

Reference from_triplets(std::int64_t rows, std::int64_t cols, std::vector<Triplet> triplets) {
  std::ranges::stable_sort(triplets, {}, &Triplet::row);
  Reference a = without_rows(cols);
  std::vector<Triplet> row;
  for (auto next = triplets.begin(); a.rows < rows;) {
    while (next != triplets.end() && next->row == a.rows) row.push_back(*next++);
    append_row(a, row);
  }
  return a;
}

Reference from_rows(const std::vector<std::vector<Scalar>>& rows) {
  std::vector<Triplet> triplets;
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    for (std::int64_t j = 0; j < std::ssize(rows[i]); ++j) {
      if (rows[i][j] != 0.0) triplets.push_back({i, j, rows[i][j]});
    }
  }
  return from_triplets(std::ssize(rows), rows.empty() ? 0 : std::ssize(rows[0]), triplets);
}

std::vector<Triplet> triplets_of(const Reference& a) {
  std::vector<Triplet> triplets;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      triplets.push_back({i, a.indices[k], a.values[k]});
    }
  }
  return triplets;
}

Reference transposed(const Reference& a) {
  std::vector<Triplet> triplets = triplets_of(a);
  for (Triplet& entry : triplets) std::swap(entry.row, entry.col);
  return from_triplets(a.cols, a.rows, std::move(triplets));
}

Reference conjugated(Reference a) {
  for (Scalar& value : a.values) value = std::conj(value);
  return a;
}

Reference magnitudes(Reference a) {
  for (Scalar& value : a.values) value = std::abs(value);
  return a;
}

Reference product(const Reference& a, const Reference& b) {
  Reference c = without_rows(b.cols);
  std::vector<Triplet> terms;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const std::int64_t k = a.indices[p];
      for (std::int64_t q = b.offsets[k]; q < b.offsets[k + 1]; ++q) {
        terms.push_back({i, b.indices[q], times(a.values[p], b.values[q])});
      }
    }
    append_row(c, terms);
  }
  return c;
}

std::int64_t product_count(const Reference& a, const Reference& b) {
  return std::accumulate(a.indices.begin(), a.indices.end(), std::int64_t{0},
                         [&](std::int64_t sum, std::int64_t k) { return sum + b.length(k); });
}

}  // namespace sparsa::test
