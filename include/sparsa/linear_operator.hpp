// What a solver needs of a matrix or a preconditioner: its products with vectors.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <sparsa/dense.hpp>
#include <sparsa/operand.hpp>
#include <sparsa/vector_steps.hpp>

namespace sparsa {

/// How an operator is spread over processes, each of which holds a run of every vector's elements.
struct Parts {
  std::int64_t rows = 0;  ///< Of the whole operator.
  std::int64_t cols = 0;
  std::int64_t first_row = 0;  ///< Where this process's rows start among all.
  SumOverParts sum;
};

/// Any sparse matrix or callable converts to one. Copies share what they hold.
template <Value T>
class LinearOperator {
 public:
  using value_type = T;
  /// Called as `apply(x, y)` to overwrite y, which is apart from x. Both are on the solver's
  /// device, and the work has to be ordered on the stream of `y.device()`.
  using Apply = std::function<void(VectorView<const T>, VectorView<T>)>;

  /// None, as for a solver without a preconditioner.
  LinearOperator() = default;

  /// Views a named matrix, which must outlive it, and holds a temporary. Values are read afresh
  /// by each product, but a borrowed view's pattern must not change while this lives.
  template <class Matrix>
    requires Sparse<std::remove_cvref_t<Matrix>> && std::same_as<detail::ValueOf<Matrix>, T>
  LinearOperator(Matrix&& a) {
    const auto [view, keeper] = detail::hold(std::forward<Matrix>(a));
    *this = of(detail::operand(view), keeper);
  }

  /// A square operator, which takes its size and its device from the system that is solved.
  template <std::invocable<VectorView<const T>, VectorView<T>> Callable>
    requires(!std::same_as<Callable, LinearOperator>)
  LinearOperator(Callable apply) : apply_(std::move(apply)) {}

  /// Only LSQR needs the adjoint. With `parts`, `rows` and `cols` are the sizes of this process's
  /// runs of y and x.
  LinearOperator(std::int64_t rows, std::int64_t cols, Device device, Apply apply,
                 Apply apply_adjoint = {}, std::optional<Parts> parts = {})
      : rows_(rows),
        cols_(cols),
        device_(device),
        apply_(std::move(apply)),
        apply_adjoint_(std::move(apply_adjoint)),
        parts_(std::move(parts)) {
    detail::check_sizes<std::int64_t>(rows, cols, 0);
  }

  explicit operator bool() const { return static_cast<bool>(apply_); }
  bool has_adjoint() const { return static_cast<bool>(apply_adjoint_); }
  /// False for a bare callable.
  bool has_shape() const { return rows_ >= 0; }

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  Device device() const { return device_; }
  const std::optional<Parts>& parts() const { return parts_; }

  void apply(VectorView<const T> x, VectorView<T> y) const { apply_(x, y); }
  void apply_adjoint(VectorView<const T> x, VectorView<T> y) const { apply_adjoint_(x, y); }

 private:
  static LinearOperator of(detail::SparseOperand<T, std::int32_t> a, const detail::Keeper& keeper);
  static LinearOperator of(detail::SparseOperand<T, std::int64_t> a, const detail::Keeper& keeper);

  std::int64_t rows_ = -1;
  std::int64_t cols_ = -1;
  Device device_;
  Apply apply_;
  Apply apply_adjoint_;
  std::optional<Parts> parts_;
};

}  // namespace sparsa
