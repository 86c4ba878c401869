// Matrices for the solvers, and plain loops that judge their answers.
#pragma once

#include <cstdint>
#include <vector>

#include <sparsa/dense.hpp>

#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {

using Numbers = std::vector<Scalar>;

Reference diagonal_matrix(const Numbers& diagonal);
Reference tridiagonal(std::int64_t size, Scalar below, Scalar on, Scalar above);
/// The 5-point Laplacian on a square, with a phase on each edge that changes no eigenvalue.
Reference laplacian(std::int64_t side, double phase = 0);
/// Random, with a diagonal that is `weight` times the sum of the magnitudes beside it.
Reference dominant(std::int64_t size, double weight, bool hermitian);

Numbers random_numbers(std::int64_t size, std::uint64_t seed = 1);
Numbers times(const Reference& a, const Numbers& x);
Scalar inner_product(const Numbers& x, const Numbers& y);
/// x + factor * y.
Numbers plus(Numbers x, Scalar factor, const Numbers& y);
double length(const Numbers& x);
double gap(const Numbers& x, const Numbers& y);

template <Value T = double>
Vector<T> vector_of(const Numbers& x, Device device) {
  std::vector<T> narrowed;
  narrowed.reserve(x.size());
  for (const Scalar z : x) narrowed.push_back(narrow<T>(z));
  return Vector<T>(narrowed, device);
}

template <class Owner>
Numbers numbers_of(const Owner& x) {
  const auto elements = x.to_vector();
  return {elements.begin(), elements.end()};
}

}  // namespace sparsa::test
