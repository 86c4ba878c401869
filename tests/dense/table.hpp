// A plain dense host matrix that gives the answers to compare with, and its copies on a device.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <gmock/gmock.h>

#include <sparsa/dense.hpp>

#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {

struct Table {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<Scalar> values;  ///< Row after row.

  Scalar operator()(std::int64_t i, std::int64_t j) const { return values[i * cols + j]; }
};

Table tabulate(std::int64_t rows, std::int64_t cols,
               const std::function<Scalar(std::int64_t, std::int64_t)>& element);
Table table_of(const std::vector<std::vector<Scalar>>& rows);
Table table_of(const Reference& a);

/// Parts are whole numbers from -2 to 2, so that short calculations are exact in every type.
Scalar small_number(Generator& random, bool is_complex);
Table small_numbers(Generator& random, std::int64_t rows, std::int64_t cols, bool is_complex);
/// The same with about one element in `one_in` left, and those as a sparse matrix.
Table thinned(Generator& random, Table a, std::int64_t one_in);
Reference nonzeros(const Table& a);

Table operator+(const Table& a, const Table& b);
Table operator*(Scalar factor, const Table& a);
Table operator*(const Table& a, const Table& b);
Table hadamard(const Table& a, const Table& b);
Table transposed(const Table& a);
Table conjugated(const Table& a);

testing::AssertionResult same(const Table& actual, const Table& expected);

enum class Storage : std::uint8_t { rows, columns, padded_rows, padded_columns, spaced, reversed };
inline constexpr int storage_count = 6;

/// A table in memory on a device, with NaN in the gaps between its elements.
template <Value T>
class Placed {
 public:
  Placed(const Table& a, Storage storage, Device device);

  DenseView<T> view() { return view_in(memory_.data(), memory_.device()); }
  /// Also expects that the gaps are untouched.
  Table download() const;

 private:
  DenseView<T> view_in(T* memory, Device device) const;

  std::int64_t rows_;
  std::int64_t cols_;
  std::int64_t row_stride_ = 0;
  std::int64_t col_stride_ = 0;
  Buffer<T> memory_;
};

template <Value T>
Table table_of(const Dense<T>& a) {
  const std::vector<T> values = a.to_vector();
  return tabulate(a.rows(), a.cols(), [&](std::int64_t i, std::int64_t j) {
    return values[i * a.row_stride() + j * a.col_stride()];
  });
}

template <Value T>
Table table_of(const Expression<T>& e) {
  return table_of(Dense<T>(e));
}

template <Value T = double>
Dense<T> dense_of(const Table& a, Device device, Layout layout = Layout::row_major) {
  return {Placed<T>(a, Storage::rows, Device::cpu()).view(), device, layout};
}

}  // namespace sparsa::test
