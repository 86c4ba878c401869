// Between sparse and dense matrices.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <sparsa/convert.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/scaled.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
Densified<T> densify(T factor, const SparseOperand<T, I>& a, Keeper keeper);

template <Value T, Index I>
Csr<T, I> from_dense(const Expression<T>& a);

}  // namespace detail

/// A as a dense matrix. Nothing is computed or allocated until the result is used.
template <detail::SparseTerm A>
Densified<detail::ValueOf<A>> to_dense(A&& a) {
  auto term = detail::scaled(1, std::forward<A>(a));
  const auto factor = term.factor();
  auto [view, keeper] = detail::hold(std::move(term).matrix());
  return detail::densify(factor, detail::operand(view), std::move(keeper));
}

template <DenseOperand X>
auto to_dense(const X& x) {
  static_assert(sizeof(X) == 0, "to_dense takes a sparse matrix, and this one is dense already");
  return detail::lazy(x);
}

/// The elements that are not zero, NaN included, as in `from_dense<Csc<double>>(D)`.
template <Sparse Result, DenseOperand X>
Result from_dense(const X& x) {
  using T = typename Result::value_type;
  using I = typename Result::index_type;
  static_assert(std::same_as<T, detail::ValueOf<X>>, "from_dense keeps the value type");
  if constexpr (std::same_as<Result, Csc<T, I>>) {
    return detail::from_dense<T, I>(detail::lazy(x).transpose()).transpose();
  } else if constexpr (std::same_as<Result, Coo<T, I>>) {
    return to_coo(detail::from_dense<T, I>(detail::lazy(x)));
  } else {
    static_assert(std::same_as<Result, Csr<T, I>>, "from_dense gives a Csr, a Csc or a Coo");
    return detail::from_dense<T, I>(detail::lazy(x));
  }
}

template <DenseOperand X>
Csr<detail::ValueOf<X>> from_dense(const X& x) {
  return from_dense<Csr<detail::ValueOf<X>>>(x);
}

}  // namespace sparsa
