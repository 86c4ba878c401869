#include "toolbox/plain_loops.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sparsa::test {

Reference filtered(const Reference& a, const std::function<bool(const Triplet&)>& keep) {
  Reference result{a.rows, a.cols, {0}, {}, {}};
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (!keep({row, a.indices[k], a.values[k]})) continue;
      result.indices.push_back(a.indices[k]);
      result.values.push_back(a.values[k]);
    }
    result.offsets.push_back(result.nnz());
  }
  return result;
}

Reference with_values(const Reference& a, const std::function<Scalar(const Triplet&)>& value) {
  Reference result = a;
  std::ranges::transform(triplets_of(a), result.values.begin(), value);
  return result;
}

Reference rows_at(const Reference& a, const std::vector<int>& rows) {
  Reference result{0, a.cols, {0}, {}, {}};
  for (const int row : rows) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      result.indices.push_back(a.indices[k]);
      result.values.push_back(a.values[k]);
    }
    result.offsets.push_back(result.nnz());
    ++result.rows;
  }
  return result;
}

Reference cols_at(const Reference& a, const std::vector<int>& cols) {
  return transposed(rows_at(transposed(a), cols));
}

Reference stacked(const Reference& top, const Reference& bottom) {
  std::vector<Triplet> all = triplets_of(top);
  for (const auto& [row, col, value] : triplets_of(bottom)) {
    all.push_back({top.rows + row, col, value});
  }
  return from_triplets(top.rows + bottom.rows, top.cols, all);
}

Reference kronecker(const Reference& a, const Reference& b) {
  std::vector<Triplet> all;
  const std::vector<Triplet> inner = triplets_of(b);
  for (const Triplet& x : triplets_of(a)) {
    for (const Triplet& y : inner) {
      all.push_back({x.row * b.rows + y.row, x.col * b.cols + y.col, x.value * y.value});
    }
  }
  return from_triplets(a.rows * b.rows, a.cols * b.cols, all);
}

Reference as_column(const std::vector<Scalar>& elements) {
  Reference column{std::ssize(elements), 1, std::vector<std::int64_t>(elements.size() + 1),
                   std::vector<std::int64_t>(elements.size()), elements};
  std::iota(column.offsets.begin(), column.offsets.end(), 0);
  return column;
}

Reference sums_of_rows(const Reference& a) {
  std::vector<Scalar> sums(a.rows);
  for (const Triplet& entry : triplets_of(a)) sums[entry.row] += entry.value;
  return as_column(sums);
}

Reference norms_of_rows(const Reference& a, Norm norm) {
  std::vector<Scalar> norms(a.rows);
  for (const Triplet& entry : triplets_of(a)) {
    const double size = std::abs(entry.value);
    const double before = norms[entry.row].real();
    norms[entry.row] = norm == Norm::one   ? before + size
                       : norm == Norm::two ? std::hypot(before, size)
                                           : std::max(before, size);
  }
  return as_column(norms);
}

std::vector<int> numbers(std::int64_t first, std::int64_t last) {
  std::vector<int> result(last - first);
  std::iota(result.begin(), result.end(), first);
  return result;
}

}  // namespace sparsa::test
