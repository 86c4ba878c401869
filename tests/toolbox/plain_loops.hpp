// What the toolbox should give, from plain loops over triplets.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <sparsa/toolbox/rowwise.hpp>

#include "support/reference.hpp"

namespace sparsa::test {

Reference filtered(const Reference& a, const std::function<bool(const Triplet&)>& keep);
Reference with_values(const Reference& a, const std::function<Scalar(const Triplet&)>& value);
Reference rows_at(const Reference& a, const std::vector<int>& rows);
Reference cols_at(const Reference& a, const std::vector<int>& cols);
Reference stacked(const Reference& top, const Reference& bottom);
Reference kronecker(const Reference& a, const Reference& b);

/// A matrix of one column that stores each element.
Reference as_column(const std::vector<Scalar>& elements);
Reference sums_of_rows(const Reference& a);
Reference norms_of_rows(const Reference& a, Norm norm);

template <Value T>
Reference as_column(const Vector<T>& x) {
  const std::vector<T> elements = x.to_vector();
  return as_column(std::vector<Scalar>(elements.begin(), elements.end()));
}

/// `first`, `first + 1`, ..., `last - 1`.
std::vector<int> numbers(std::int64_t first, std::int64_t last);

}  // namespace sparsa::test
