// An orthonormal basis that grows by one vector at a time, for GMRES and Lanczos. It uses classical
// Gram-Schmidt, which takes two launches however many vectors there are.
#pragma once

#include <span>

#include "solvers/space.hpp"

namespace sparsa::solvers {

template <Value T>
VectorView<T> column(DenseView<T> a, std::int64_t k) {
  return {unchecked, a.rows(), a.data() + k * a.col_stride(), a.row_stride(), a.device()};
}

template <Value T>
class Basis {
 public:
  /// Has room for the vectors 0 to `last`, and combines them into `most_results` at once.
  Basis(Space<T>& space, std::int64_t rows, int last, std::int64_t most_results = 1)
      : space_(space),
        rows_(rows),
        last_(last),
        storage_(Dense<T>::uninitialized((rows + alignment - 1) / alignment * alignment,
                                         last + std::int64_t{1}, space.device(),
                                         Layout::col_major)),
        records_(last + std::int64_t{1}, 2 * (last + std::int64_t{1}), space.device()),
        weights_(last * most_results, space.device()) {}

  VectorView<T> operator[](int j) {
    return {unchecked, rows_, storage_.data() + j * storage_.rows(), 1, space_.device()};
  }

  /// Queues the work that makes vector j orthogonal to those from `first` on and, if `again`, then
  /// to all. It is left with a norm of 1, unless nothing is left of it.
  void orthonormalize(int j, int first, bool again) {
    const VectorView<T> w = (*this)[j];
    Scalar* const record = records_.on_device(j);
    Scalar* const second_pass = record + last_ + 1;
    Scalar* const square = second_pass + last_;
    space_.project(columns(first, j + 1), w, record + first);
    space_.combine(-1, columns(first, j), record + first, 1, w, again ? nullptr : square);
    if (again) {
      space_.project(columns(0, j), w, second_pass);
      space_.combine(-1, columns(0, j), second_pass, 1, w, square);
    }
    space_.run(Step<T>().set(w, {{Coefficient().over(square).root(), w}}));
  }

  /// What `orthonormalize` has found of a vector.
  struct Record {
    const Scalar* first_pass;  ///< Its part along each vector that the pass took.
    const Scalar* second_pass;
    double length_before;
    double length_after;
  };

  /// Waits for the records of the vectors [first, first + count).
  void fetch(int first, int count) { records_.fetch(first, count); }

  Record record(int j) const {
    const Scalar* const row = records_.on_host(j);
    const Scalar* const second_pass = row + last_ + 1;
    return {row, second_pass, std::sqrt(row[j].real()), std::sqrt(second_pass[last_].real())};
  }

  /// y = alpha * (the first vectors times their weights) + beta * y. `weights` has one run of equal
  /// length for each column of y.
  void combine(double alpha, std::span<const Scalar> weights, double beta, DenseView<T> y) {
    copy(weights.data(), Device::cpu(), weights_.data(), weights_.device(), std::ssize(weights));
    const auto count = static_cast<int>(std::ssize(weights) / y.cols());
    for (std::int64_t k = 0; k < y.cols(); ++k) {
      space_.combine(alpha, columns(0, count), weights_.data() + k * count, beta, column(y, k));
    }
  }

 private:
  /// Each vector starts on a cache line.
  static constexpr std::int64_t alignment = 128 / sizeof(T);

  DenseView<const T> columns(int first, int last) {
    return {unchecked, rows_,           last - first,   (*this)[first].data(),
            1,         storage_.rows(), space_.device()};
  }

  Space<T>& space_;
  std::int64_t rows_;
  int last_;
  Dense<T> storage_;
  Records records_;
  Buffer<Scalar> weights_;
};

}  // namespace sparsa::solvers
