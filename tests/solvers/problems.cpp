#include "solvers/problems.hpp"

#include <algorithm>

namespace sparsa::test {

Reference diagonal_matrix(const Numbers& diagonal) {
  const std::int64_t size = std::ssize(diagonal);
  std::vector<Triplet> entries(size);
  for (std::int64_t i = 0; i < size; ++i) entries[i] = {i, i, diagonal[i]};
  return from_triplets(size, size, entries);
}

Reference tridiagonal(std::int64_t size, Scalar below, Scalar on, Scalar above) {
  std::vector<Triplet> entries;
  for (std::int64_t i = 0; i < size; ++i) {
    entries.push_back({i, i, on});
    if (i > 0) entries.insert(entries.end(), {{i, i - 1, below}, {i - 1, i, above}});
  }
  return from_triplets(size, size, entries);
}

Reference laplacian(std::int64_t side, double phase) {
  const Scalar edge = -std::polar(1.0, phase);
  std::vector<Triplet> entries;
  for (const Triplet& e : triplets_of(tridiagonal(side, std::conj(edge), 2, edge))) {
    for (std::int64_t k = 0; k < side; ++k) {
      entries.push_back({k * side + e.row, k * side + e.col, e.value});
      entries.push_back({e.row * side + k, e.col * side + k, e.value});
    }
  }
  return from_triplets(side * side, side * side, entries);
}

Reference dominant(std::int64_t size, double weight, bool hermitian) {
  std::vector<Triplet> entries;
  for (const Triplet& e : Generator().triplets(size, size, 3 * size)) {
    if (e.row == e.col) continue;
    entries.push_back(e);
    if (hermitian) entries.push_back({e.col, e.row, std::conj(e.value)});
  }
  std::vector<double> sums(size, 1);
  for (const Triplet& e : entries) sums[e.row] += std::abs(e.value);
  for (std::int64_t i = 0; i < size; ++i) entries.push_back({i, i, weight * sums[i]});
  return from_triplets(size, size, entries);
}

Numbers random_numbers(std::int64_t size, std::uint64_t seed) {
  Generator generator(seed);
  Numbers x(size);
  std::ranges::generate(x, [&] { return generator.value(); });
  return x;
}

Numbers times(const Reference& a, const Numbers& x) {
  Numbers y(a.rows);
  for (const Triplet& e : triplets_of(a)) y[e.row] += e.value * x.at(e.col);
  return y;
}

Scalar inner_product(const Numbers& x, const Numbers& y) {
  Scalar sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += std::conj(x[i]) * y.at(i);
  return sum;
}

Numbers plus(Numbers x, Scalar factor, const Numbers& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y.at(i);
  return x;
}

double length(const Numbers& x) {
  long double squares = 0;
  for (const Scalar z : x) squares += 1.0L * z.real() * z.real() + 1.0L * z.imag() * z.imag();
  return static_cast<double>(std::sqrt(squares));
}

double gap(const Numbers& x, const Numbers& y) { return length(plus(x, -1, y)); }

}  // namespace sparsa::test
