// The operators whose results are dense. They check shapes and devices at once, and compute when
// the result is assigned.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <sparsa/dense.hpp>
#include <sparsa/scaled.hpp>
#include <sparsa/to_dense.hpp>

namespace sparsa {
namespace detail {

/// The compiled side of the operators.
template <Value T>
struct Algebra {
  static Expression<T> scale(T factor, const Expression<T>& a);
  static Expression<T> add(const Expression<T>& a, T factor, const Expression<T>& b);
  static Expression<T> hadamard(const Expression<T>& a, const Expression<T>& b);
  static Expression<T> sparse_times_dense(const Densified<T>& a, const Expression<T>& x);
  static Expression<T> dense_times_sparse(const Expression<T>& x, const Densified<T>& a);
};

template <class A, class B>
struct AlgebraOf : Algebra<ValueOf<A>> {
  static_assert(std::same_as<ValueOf<A>, ValueOf<B>>, "the operands have different value types");
};

template <class X>
concept IsDensified = std::same_as<std::remove_cvref_t<X>, Densified<ValueOf<X>>>;

template <class X>
concept Scalable = DenseOperand<X> || SparseTerm<X>;

template <class X>
concept Writable = StoredDense<X> && requires(X& x) {
  { x.view() } -> std::convertible_to<DenseView<ValueOf<X>>>;
};

}  // namespace detail

/// Copies the elements, which assigning one view to another does not. An owner takes the shape of
/// `source`, and a view must have it.
template <detail::Writable Y, DenseOperand X>
void assign(Y&& target, const X& source) {
  static_assert(std::same_as<detail::ValueOf<Y>, detail::ValueOf<X>>,
                "the operands have different value types");
  if constexpr (std::is_trivially_copyable_v<std::remove_cvref_t<Y>>) {
    target.view() = detail::lazy(source);
  } else {
    target = detail::lazy(source);
  }
}

template <detail::Number S, detail::Scalable X>
auto operator*(S number, X&& x) {
  using T = detail::ValueOf<X>;
  const T factor = detail::to_value<T>(number);
  if constexpr (detail::SparseTerm<X>) {
    return detail::scaled(factor, std::forward<X>(x));
  } else if constexpr (detail::IsDensified<X>) {
    return Densified<T>(unchecked, detail::Algebra<T>::scale(factor, x));
  } else {
    return detail::Algebra<T>::scale(factor, detail::lazy(std::forward<X>(x)));
  }
}

template <detail::Scalable X, detail::Number S>
auto operator*(X&& x, S number) {
  return number * std::forward<X>(x);
}

/// Multiplies by the reciprocal.
template <detail::Scalable X, detail::Number S>
auto operator/(X&& x, S number) {
  using T = detail::ValueOf<X>;
  return T(1) / detail::to_value<T>(number) * std::forward<X>(x);
}

template <detail::Scalable X>
auto operator-(X&& x) {
  return -1 * std::forward<X>(x);
}

template <DenseOperand A, DenseOperand B>
auto operator+(A&& a, B&& b) {
  return detail::AlgebraOf<A, B>::add(detail::lazy(std::forward<A>(a)), 1,
                                      detail::lazy(std::forward<B>(b)));
}

template <DenseOperand A, DenseOperand B>
auto operator-(A&& a, B&& b) {
  return detail::AlgebraOf<A, B>::add(detail::lazy(std::forward<A>(a)), -1,
                                      detail::lazy(std::forward<B>(b)));
}

/// The element-wise product.
template <DenseOperand A, DenseOperand B>
auto hadamard(A&& a, B&& b) {
  return detail::AlgebraOf<A, B>::hadamard(detail::lazy(std::forward<A>(a)),
                                           detail::lazy(std::forward<B>(b)));
}

template <detail::SparseTerm A, DenseOperand X>
auto operator*(A&& a, X&& x) {
  return detail::AlgebraOf<A, X>::sparse_times_dense(to_dense(std::forward<A>(a)),
                                                     detail::lazy(std::forward<X>(x)));
}

/// A vector on the left stands for a row, and the product is a vector again.
template <DenseOperand X, detail::SparseTerm A>
auto operator*(X&& x, A&& a) {
  return detail::AlgebraOf<X, A>::dense_times_sparse(detail::lazy(std::forward<X>(x)),
                                                     to_dense(std::forward<A>(a)));
}

template <DenseOperand A, DenseOperand B>
auto operator*(A&& a, B&& b) {
  if constexpr (detail::IsDensified<A>) {
    return detail::AlgebraOf<A, B>::sparse_times_dense(a, detail::lazy(std::forward<B>(b)));
  } else {
    static_assert(detail::IsDensified<B>,
                  "dense * dense is left to BLAS; hadamard(a, b) is the element-wise product");
    return detail::AlgebraOf<A, B>::dense_times_sparse(detail::lazy(std::forward<A>(a)), b);
  }
}

template <detail::Writable Y, DenseOperand X>
Y&& operator+=(Y&& target, const X& x) {
  if (detail::is_unsized(target)) {
    assign(target, x);
  } else {
    assign(target, target + x);
  }
  return std::forward<Y>(target);
}

template <detail::Writable Y, DenseOperand X>
Y&& operator-=(Y&& target, const X& x) {
  return std::forward<Y>(target) += -x;
}

template <detail::Writable Y, detail::Number S>
Y&& operator*=(Y&& target, S number) {
  assign(target, number * target);
  return std::forward<Y>(target);
}

template <detail::Writable Y, detail::Number S>
Y&& operator/=(Y&& target, S number) {
  assign(target, target / number);
  return std::forward<Y>(target);
}

}  // namespace sparsa
