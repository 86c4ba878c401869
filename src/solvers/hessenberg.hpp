// The small least-squares problem of GMRES, min |e1 - H * y|, for an upper Hessenberg matrix H that
// grows by columns. Givens rotations keep it triangular.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "solvers/records.hpp"

namespace sparsa::solvers {

class Hessenberg {
 public:
  explicit Hessenberg(std::size_t most_columns)
      : triangle_(most_columns * (most_columns + 1) / 2),
        rotations_(most_columns),
        right_(most_columns + 1) {}

  void clear() {
    columns_ = 0;
    right_[0] = 1;
  }

  int columns() const { return static_cast<int>(columns_); }
  double residual() const { return std::abs(right_[columns_]); }

  /// For the caller to fill, down to the diagonal.
  std::span<Scalar> next_column() { return column(columns_); }

  /// Takes in the next column, which has `below` under the diagonal. Refuses one that is within
  /// `noise` of those before it.
  bool append(double below, double noise) {
    const std::size_t j = columns_;
    const std::span<Scalar> h = next_column();
    for (std::size_t i = 0; i < j; ++i) rotations_[i].apply(h[i], h[i + 1]);
    const double length = std::hypot(std::abs(h[j]), below);
    if (length <= noise) return false;
    rotations_[j] = {h[j] / length, below / length};
    h[j] = length;
    right_[j + 1] = 0;
    rotations_[j].apply(right_[j], right_[j + 1]);
    ++columns_;
    return true;
  }

  /// y. Nothing can be appended afterwards.
  std::span<const Scalar> solve() {
    for (std::size_t j = columns_; j-- > 0;) {
      const std::span<Scalar> h = column(j);
      right_[j] /= h[j].real();
      for (std::size_t i = 0; i < j; ++i) right_[i] -= h[i] * right_[j];
    }
    return std::span(right_).first(columns_);
  }

 private:
  struct Rotation {
    Scalar cosine;
    double sine;

    void apply(Scalar& upper, Scalar& lower) const {
      const Scalar rotated = std::conj(cosine) * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = rotated;
    }
  };

  std::span<Scalar> column(std::size_t j) { return {&triangle_[j * (j + 1) / 2], j + 1}; }

  std::vector<Scalar> triangle_;
  std::vector<Rotation> rotations_;
  std::vector<Scalar> right_;
  std::size_t columns_ = 0;
};

}  // namespace sparsa::solvers
