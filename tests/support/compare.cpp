#include "support/compare.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace sparsa::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;

bool finite(Scalar z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

bool equal(Scalar x, Scalar y) {
  const auto parts = [](double p, double q) { return p == q || (std::isnan(p) && std::isnan(q)); };
  return parts(x.real(), y.real()) && parts(x.imag(), y.imag());
}

std::int64_t row_of(const Reference& a, std::int64_t entry) {
  return std::ranges::upper_bound(a.offsets, entry) - a.offsets.begin() - 1;
}

AssertionResult each_entry(const Reference& actual, const Reference& expected,
                           const std::function<bool(std::int64_t)>& is_right) {
  const AssertionResult pattern = same_pattern(actual, expected);
  for (std::int64_t k = 0; pattern && k < expected.nnz(); ++k) {
    if (!is_right(k)) {
      return AssertionFailure() << "entry (" << row_of(expected, k) << ", " << expected.indices[k]
                                << ") is " << actual.values[k] << ", not " << expected.values[k];
    }
  }
  return pattern;
}

}  // namespace

AssertionResult same_pattern(const Reference& actual, const Reference& expected) {
  if (actual.rows != expected.rows || actual.cols != expected.cols) {
    return AssertionFailure() << "the shape is " << actual.rows << " x " << actual.cols << ", not "
                              << expected.rows << " x " << expected.cols;
  }
  for (std::int64_t row = 0; row < expected.rows; ++row) {
    if (actual.length(row) != expected.length(row)) {
      return AssertionFailure() << "row " << row << " has " << actual.length(row)
                                << " entries, not " << expected.length(row);
    }
  }
  if (actual.offsets[0] != 0 || actual.nnz() != expected.nnz()) {
    return AssertionFailure() << "there are " << actual.nnz() << " entries from offset "
                              << actual.offsets[0] << ", not " << expected.nnz() << " from 0";
  }
  for (std::int64_t k = 0; k < expected.nnz(); ++k) {
    if (actual.indices[k] != expected.indices[k]) {
      const std::int64_t row = row_of(expected, k);
      return AssertionFailure() << "entry " << k - expected.offsets[row] << " of the "
                                << expected.length(row) << " in row " << row << " is in column "
                                << actual.indices[k] << ", not " << expected.indices[k];
    }
  }
  return testing::AssertionSuccess();
}

AssertionResult same(const Reference& actual, const Reference& expected) {
  return each_entry(actual, expected,
                    [&](std::int64_t k) { return equal(actual.values[k], expected.values[k]); });
}

bool within_rounding(Scalar actual, Scalar expected, double scale, double epsilon) {
  if (finite(expected)) return std::abs(actual - expected) <= 32 * epsilon * scale;
  // Which parts of a complex product are Inf and which NaN depends on how it is evaluated.
  return actual.imag() == 0 && expected.imag() == 0 ? equal(actual, expected) : !finite(actual);
}

AssertionResult close(const Reference& actual, const Reference& expected, const Reference& scale,
                      double epsilon) {
  return each_entry(actual, expected, [&](std::int64_t k) {
    return within_rounding(actual.values[k], expected.values[k], scale.values[k].real(), epsilon);
  });
}

AssertionResult is_product(const Reference& c, const Reference& a, const Reference& b,
                           double epsilon) {
  return close(c, product(a, b), product(magnitudes(a), magnitudes(b)), epsilon);
}

}  // namespace sparsa::test
