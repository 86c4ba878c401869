// What `solve` and `eigs` both ask of a matrix.
#pragma once

#include <sparsa/add.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/toolbox/select.hpp>

#include "placement.hpp"
#include "solving.hpp"

namespace sparsa::cli {

template <Value T, Index I>
bool is_hermitian(const Csr<T, I>& a) {
  if (a.rows() != a.cols()) return false;
  const double difference = norm(add(1, a, -1, a.adjoint()));
  return difference == 0 || is_rounding<T>(difference, norm(upper_triangle(a, 1)));
}

/// A guess, since nobody knows the iterations beforehand.
template <class Matrix>
Workload iterating_on(const Matrix& a) {
  constexpr double iterations = 500;
  constexpr double seconds_an_entry = 1e-9;
  constexpr double seconds_a_row = 10e-9;
  const auto entries = static_cast<double>(a.nnz());
  return {iterations * (entries * seconds_an_entry + static_cast<double>(a.rows()) * seconds_a_row),
          entries * (sizeof(typename Matrix::value_type) + sizeof(typename Matrix::index_type))};
}

}  // namespace sparsa::cli
