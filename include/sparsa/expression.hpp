// Dense matrices and vectors that are described now and computed when they are used. The operators
// that build them are in operators.hpp.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <sparsa/device.hpp>
#include <sparsa/types.hpp>

namespace sparsa {

template <class T>
class DenseView;

template <class T>
class VectorView;

template <Value T>
class Expression;

namespace detail {

template <Value T>
struct Sum;

/// Keeps an operand that was a temporary alive. Null for operands that are only viewed.
using Keeper = std::shared_ptr<const void>;

/// The view of a matrix, and the matrix itself if it is a temporary owner.
template <class Matrix>
auto hold(Matrix&& a) {
  using Plain = std::remove_cvref_t<Matrix>;
  if constexpr (std::is_lvalue_reference_v<Matrix> || std::is_trivially_copyable_v<Plain>) {
    return std::pair(a.view(), Keeper());
  } else {
    const auto kept = std::make_shared<const Plain>(std::forward<Matrix>(a));
    return std::pair(kept->view(), Keeper(kept));
  }
}

template <class X>
using ValueOf = typename std::remove_cvref_t<X>::value_type;

template <class X>
concept Lazy = std::derived_from<std::remove_cvref_t<X>, Expression<ValueOf<X>>>;

template <class X>
concept StoredDense = Value<ValueOf<X>> && requires(X& x) {
  { x.view() } -> std::convertible_to<DenseView<const ValueOf<X>>>;
};

template <class X>
concept StoredVector = StoredDense<X> && requires(X& x) { x.view().stride(); };

}  // namespace detail

/// A dense owner, view or expression; matrix or vector.
template <class X>
concept DenseOperand = detail::Lazy<X> || detail::StoredDense<X>;

/// A sum of scaled terms: dense operands, `to_dense` of sparse ones, and products. It views named
/// operands, which must outlive it, and holds temporaries. Immutable and cheap to copy.
template <Value T>
class Expression {
 public:
  using value_type = T;

  explicit Expression(detail::Sum<T> sum);
  Expression(DenseView<const T> a, detail::Keeper keeper);
  Expression(VectorView<const T> x, detail::Keeper keeper);

  std::int64_t rows() const;
  std::int64_t cols() const;
  /// Whether it is made of vectors, as `A * x + y` is.
  bool is_vector() const;
  /// That of the first operand, stream included.
  Device device() const;
  /// The layout that a new matrix takes from this expression: that of its first dense operand.
  Layout layout() const;

  Expression transpose() const;
  Expression conjugate() const;
  Expression adjoint() const { return transpose().conjugate(); }

  /// Computes one element and waits for it.
  T operator()(std::int64_t row, std::int64_t col = 0) const;

  /// Such as "2 * Csr[3 x 4] * Vector[4] + 3 * Vector[3]".
  std::string describe() const;

  template <class Matrix>
    requires Index<typename Matrix::index_type>
  operator Matrix() const {
    static_assert(sizeof(Matrix) == 0,
                  "a dense expression cannot be assigned to a sparse matrix; use from_dense");
    return {};
  }

  const detail::Sum<T>& sum() const { return *sum_; }

 private:
  std::shared_ptr<const detail::Sum<T>> sum_;
};

/// `to_dense(A)`, perhaps scaled, transposed or conjugated. Products use A itself.
template <Value T>
class Densified : public Expression<T> {
 public:
  Densified(Unchecked, Expression<T> one_sparse_term) : Expression<T>(std::move(one_sparse_term)) {}

  Densified transpose() const { return {unchecked, Expression<T>::transpose()}; }
  Densified conjugate() const { return {unchecked, Expression<T>::conjugate()}; }
  Densified adjoint() const { return transpose().conjugate(); }
};

namespace detail {

template <DenseOperand X>
Expression<ValueOf<X>> lazy(X&& x) {
  if constexpr (Lazy<X>) {
    return std::forward<X>(x);
  } else {
    auto [view, keeper] = hold(std::forward<X>(x));
    using T = const ValueOf<X>;
    using View = std::conditional_t<StoredVector<X>, VectorView<T>, DenseView<T>>;
    return {View(view), std::move(keeper)};
  }
}

/// Writes `source` into `target`, on the target's stream. The two may overlap.
template <Value T>
void evaluate(const Expression<T>& source, DenseView<T> target);

/// What dense owners and views have in common with expressions.
template <class Matrix>
class LazyOperations {
 public:
  auto conjugate() const& { return lazy(self()).conjugate(); }
  auto conjugate() && { return lazy(static_cast<Matrix&&>(*this)).conjugate(); }
  auto adjoint() const& { return conjugate().transpose(); }
  auto adjoint() && { return std::move(*this).conjugate().transpose(); }

  /// One element, read from wherever it is. Checks the bounds and waits for the device.
  auto at(std::int64_t row, std::int64_t col = 0) const { return lazy(self())(row, col); }

 private:
  friend Matrix;
  LazyOperations() = default;

  const Matrix& self() const { return static_cast<const Matrix&>(*this); }
};

}  // namespace detail
}  // namespace sparsa
