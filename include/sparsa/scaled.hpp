// A number times a sparse matrix, as a free view.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <sparsa/complex.hpp>
#include <sparsa/operand.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Csr<T, I> scaled_copy(T factor, const SparseOperand<T, I>& a);

}  // namespace detail

/// `factor * matrix`, where `Matrix` is a view, or an owner that was a temporary.
template <Sparse Matrix>
class Scaled {
 public:
  using value_type = typename Matrix::value_type;
  using index_type = typename Matrix::index_type;

  Scaled(value_type factor, Matrix matrix) : factor_(factor), matrix_(std::move(matrix)) {}

  std::int64_t rows() const { return matrix_.rows(); }
  std::int64_t cols() const { return matrix_.cols(); }
  Device device() const { return matrix_.device(); }

  value_type factor() const { return factor_; }
  const Matrix& matrix() const& { return matrix_; }
  Matrix&& matrix() && { return std::move(matrix_); }

  operator CsrOf<Matrix>() const { return detail::scaled_copy(factor_, detail::operand(matrix_)); }

 private:
  value_type factor_;
  Matrix matrix_;
};

namespace detail {

template <class S>
concept Number = std::is_arithmetic_v<S> || std::constructible_from<Complex<double>, S>;

template <Value T, class S>
T to_value(S number) {
  if constexpr (std::is_arithmetic_v<S>) {
    return static_cast<Real<T>>(number);
  } else {
    static_assert(ComplexValue<T>, "a real matrix cannot be scaled by a complex number");
    return Complex<Real<T>>(number);
  }
}

template <class Matrix>
inline constexpr bool is_scaled = false;
template <class Matrix>
inline constexpr bool is_scaled<Scaled<Matrix>> = true;

/// A sparse matrix with or without a factor.
template <class A>
concept SparseTerm = Sparse<std::remove_cvref_t<A>> || is_scaled<std::remove_cvref_t<A>>;

/// `factor * a`, which views a named matrix and takes over a temporary.
template <SparseTerm A>
auto scaled(typename std::remove_cvref_t<A>::value_type factor, A&& a) {
  if constexpr (is_scaled<std::remove_cvref_t<A>>) {
    factor *= a.factor();
    return scaled(factor, std::forward<A>(a).matrix());
  } else if constexpr (std::is_lvalue_reference_v<A>) {
    return Scaled(factor, a.view());
  } else {
    return Scaled(factor, std::forward<A>(a));
  }
}

}  // namespace detail
}  // namespace sparsa
