// Free conjugate and adjoint views of any matrix.
#pragma once

#include <cstdint>
#include <utility>

#include <sparsa/device.hpp>

namespace sparsa {

/// The complex conjugate of `Matrix`: a view, or an owner that was a temporary.
template <class Matrix>
class Conjugated {
 public:
  using value_type = typename Matrix::value_type;
  using index_type = typename Matrix::index_type;

  explicit Conjugated(Matrix matrix) : matrix_(std::move(matrix)) {}

  std::int64_t rows() const { return matrix_.rows(); }
  std::int64_t cols() const { return matrix_.cols(); }
  std::int64_t nnz() const { return matrix_.nnz(); }
  Device device() const { return matrix_.device(); }
  auto block_shape() const
    requires requires(const Matrix& a) { a.block_shape(); }
  {
    return matrix_.block_shape();
  }

  auto view() const { return matrix_.conjugate(); }
  auto conjugate() const& { return matrix_.view(); }
  auto conjugate() && { return std::move(matrix_); }
  auto transpose() const& { return matrix_.adjoint(); }
  auto transpose() && { return std::move(matrix_).adjoint(); }
  auto adjoint() const& { return matrix_.transpose(); }
  auto adjoint() && { return std::move(matrix_).transpose(); }

 private:
  Matrix matrix_;
};

namespace detail {

/// Gives `conjugate()` and `adjoint()` to a matrix that has `view()` and `transpose()`.
template <class Matrix>
class Conjugable {
 public:
  auto conjugate() const& { return Conjugated(self().view()); }
  auto conjugate() && { return Conjugated<Matrix>(static_cast<Matrix&&>(*this)); }
  auto adjoint() const& { return self().transpose().conjugate(); }
  auto adjoint() && { return static_cast<Matrix&&>(*this).transpose().conjugate(); }

 private:
  friend Matrix;
  Conjugable() = default;

  const Matrix& self() const { return static_cast<const Matrix&>(*this); }
};

}  // namespace detail
}  // namespace sparsa
