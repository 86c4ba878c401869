#include "dense/table.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace sparsa::test {

Table tabulate(std::int64_t rows, std::int64_t cols,
               const std::function<Scalar(std::int64_t, std::int64_t)>& element) {
  Table a{rows, cols, {}};
  for (std::int64_t k = 0; k < rows * cols; ++k) a.values.push_back(element(k / cols, k % cols));
  return a;
}

Table table_of(const std::vector<std::vector<Scalar>>& rows) {
  return tabulate(std::ssize(rows), std::ssize(rows[0]),
                  [&](auto i, auto j) { return rows[i][j]; });
}

Table table_of(const Reference& a) {
  Table result{a.rows, a.cols, std::vector<Scalar>(a.rows * a.cols)};
  for (const Triplet& t : triplets_of(a)) result.values[t.row * a.cols + t.col] = t.value;
  return result;
}

Scalar small_number(Generator& random, bool is_complex) {
  const auto part = [&] { return static_cast<double>(random.integer({-2, 2})); };
  return {part(), is_complex ? part() : 0};
}

Table small_numbers(Generator& random, std::int64_t rows, std::int64_t cols, bool is_complex) {
  return tabulate(rows, cols, [&](auto, auto) { return small_number(random, is_complex); });
}

Table thinned(Generator& random, Table a, std::int64_t one_in) {
  for (Scalar& value : a.values) {
    if (random.integer({1, one_in}) != 1) value = 0;
  }
  return a;
}

Reference nonzeros(const Table& a) {
  std::vector<Triplet> triplets;
  for (std::int64_t k = 0; k < a.rows * a.cols; ++k) {
    if (a.values[k] != 0.0) triplets.push_back({k / a.cols, k % a.cols, a.values[k]});
  }
  return from_triplets(a.rows, a.cols, triplets);
}

Table operator+(const Table& a, const Table& b) {
  return tabulate(a.rows, a.cols, [&](auto i, auto j) { return a(i, j) + b(i, j); });
}

Table operator*(Scalar factor, const Table& a) {
  return tabulate(a.rows, a.cols, [&](auto i, auto j) { return factor * a(i, j); });
}

Table operator*(const Table& a, const Table& b) {
  return tabulate(a.rows, b.cols, [&](auto i, auto j) {
    Scalar total = 0;
    for (std::int64_t k = 0; k < a.cols; ++k) total += a(i, k) * b(k, j);
    return total;
  });
}

Table hadamard(const Table& a, const Table& b) {
  return tabulate(a.rows, a.cols, [&](auto i, auto j) { return a(i, j) * b(i, j); });
}

Table transposed(const Table& a) {
  return tabulate(a.cols, a.rows, [&](auto i, auto j) { return a(j, i); });
}

Table conjugated(const Table& a) {
  return tabulate(a.rows, a.cols, [&](auto i, auto j) { return std::conj(a(i, j)); });
}

testing::AssertionResult same(const Table& actual, const Table& expected) {
  if (actual.rows != expected.rows || actual.cols != expected.cols) {
    return testing::AssertionFailure() << "the shape is " << actual.rows << " x " << actual.cols
                                       << ", not " << expected.rows << " x " << expected.cols;
  }
  const auto [is, should] = std::ranges::mismatch(actual.values, expected.values);
  if (is == actual.values.end()) return testing::AssertionSuccess();
  const std::int64_t k = is - actual.values.begin();
  return testing::AssertionFailure() << "element (" << k / actual.cols << ", " << k % actual.cols
                                     << ") is " << *is << ", not " << *should;
}

namespace {

std::pair<std::int64_t, std::int64_t> strides(std::int64_t rows, std::int64_t cols,
                                              Storage storage) {
  switch (storage) {
    case Storage::rows:
      return {cols, 1};
    case Storage::columns:
      return {1, rows};
    case Storage::padded_rows:
      return {cols + 3, 1};
    case Storage::padded_columns:
      return {1, rows + 1};
    case Storage::spaced:
      return {2 * cols + 1, 2};
    default:
      return {-1, -rows};
  }
}

}  // namespace

template <Value T>
Placed<T>::Placed(const Table& a, Storage storage, Device device) : rows_(a.rows), cols_(a.cols) {
  std::tie(row_stride_, col_stride_) = strides(rows_, cols_, storage);
  const std::int64_t extent =
      std::max(rows_ * std::abs(row_stride_), cols_ * std::abs(col_stride_));
  std::vector<T> host(extent, T(NAN));
  const DenseView<T> elements = view_in(host.data(), Device::cpu());
  for (std::int64_t k = 0; k < elements.size(); ++k) {
    elements(k / cols_, k % cols_) = narrow<T>(a.values[k]);
  }
  memory_ = {host, device};
}

template <Value T>
Table Placed<T>::download() const {
  std::vector<T> host = memory_.to_vector();
  const DenseView<T> elements = view_in(host.data(), Device::cpu());
  Table result =
      tabulate(rows_, cols_, [&](auto i, auto j) { return std::exchange(elements(i, j), T(NAN)); });
  EXPECT_TRUE(std::ranges::all_of(host, [](T x) { return std::isnan(std::real(x)); }))
      << "a gap was written";
  return result;
}

template <Value T>
DenseView<T> Placed<T>::view_in(T* memory, Device device) const {
  if (row_stride_ < 0 && rows_ * cols_ > 0) memory += rows_ * cols_ - 1;
  return {rows_, cols_, memory, row_stride_, col_stride_, device};
}

template class Placed<float>;
template class Placed<double>;
template class Placed<std::complex<float>>;
template class Placed<std::complex<double>>;

}  // namespace sparsa::test
