// Products of a sparse matrix with a dense matrix or a vector, and products of host data on a GPU.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <sparsa/dense.hpp>
#include <sparsa/progress.hpp>
#include <sparsa/spgemm.hpp>

namespace sparsa {
namespace detail {

/// y = alpha * a * x + beta * y, on y's stream. x may overlap y.
template <Value T, Index I>
void multiply(T alpha, const SparseOperand<T, I>& a, DenseView<const T> x, T beta, DenseView<T> y);

/// The same on `device`, wherever the operands are.
template <Value T, Index I>
void multiply(Device device, T alpha, const SparseOperand<T, I>& a, DenseView<const T> x, T beta,
              DenseView<T> y);

template <Value T, Index I>
Csr<T, I> multiply(Device device, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
                   const Progress& progress);

struct Extent {
  std::int64_t rows;
  std::int64_t cols;
};

/// The shape of a product. Throws if there is none.
Extent product_extent(Extent left, Extent right);
/// Throws unless the output has the product's shape.
void check_output(Extent output, Extent product);

template <class Matrix>
Extent extent(const Matrix& a) {
  return {a.rows(), a.cols()};
}

template <class X, class T>
concept VectorOf = std::convertible_to<decltype(std::declval<X&>().view()), VectorView<const T>>;

/// Storage for a product, of the kind of the first argument.
template <Value T>
Dense<T> storage_like(const Dense<T>&, Extent product, Device device, Layout layout) {
  return Dense<T>::uninitialized(product.rows, product.cols, device, layout);
}

template <Value T>
Vector<T> storage_like(const Vector<T>&, Extent product, Device device, Layout) {
  check_output({product.rows, 1}, product);
  return Vector<T>::uninitialized(product.rows, device);
}

enum class Side : std::uint8_t { sparse_left, sparse_right };

/// Sizes an empty owner, and turns X * A into the transposed product.
template <Value T, Index I, class Y>
void multiply_into(std::optional<Device> device, Side side, T alpha, const SparseOperand<T, I>& a,
                   DenseView<const T> x, T beta, Y& y) {
  const bool left = side == Side::sparse_left;
  const Extent product =
      left ? product_extent(extent(a), extent(x)) : product_extent(extent(x), extent(a));
  if constexpr (requires { storage_like(y, product, x.device(), x.layout()); }) {
    if (y.empty()) {
      Y result = storage_like(y, product, left ? a.device() : x.device(), x.layout());
      DenseView<T> target = result.view();
      multiply_into(device, side, alpha, a, x, T(), target);
      y = std::move(result);
      return;
    }
  }
  check_output(extent(y), product);
  const SparseOperand<T, I> op_a = left ? a : a.transpose();
  const DenseView<const T> op_x = left ? x : x.transpose();
  const DenseView<T> op_y = left ? DenseView<T>(y.view()) : y.view().transpose();
  if (device) return multiply(*device, alpha, op_a, op_x, beta, op_y);
  multiply(alpha, op_a, op_x, beta, op_y);
}

/// X * A, where a vector that gives a vector stands for a row.
template <Value T, Index I, class X, class Y>
void multiply_from_right(std::optional<Device> device, T alpha, const X& x,
                         const SparseOperand<T, I>& a, T beta, Y& y) {
  if constexpr (VectorOf<X, T> && VectorOf<Y, T>) {
    product_extent({1, x.size()}, extent(a));
    multiply_into<T>(device, Side::sparse_left, alpha, a.transpose(), x.view(), beta, y);
  } else {
    multiply_into<T>(device, Side::sparse_right, alpha, a, x.view(), beta, y);
  }
}

template <Sparse Matrix>
using ScalarOf = typename Matrix::value_type;

/// A dense owner or view, matrix or vector, with the value type of `Matrix`.
template <class X, class Matrix>
concept InputFor = requires(const X& x) {
  { x.view() } -> std::convertible_to<DenseView<const ScalarOf<Matrix>>>;
};

template <class Y, class Matrix>
concept OutputFor = requires(Y& y) {
  { y.view() } -> std::convertible_to<DenseView<ScalarOf<Matrix>>>;
};

}  // namespace detail

/// Y = alpha * A * X + beta * Y, for vectors too, on Y's stream. Y is not read if beta is zero, and
/// may overlap X. An empty owner takes its size and device from the product.
template <Sparse A, detail::InputFor<A> X, detail::OutputFor<A> Y>
void multiply(detail::ScalarOf<A> alpha, const A& a, const X& x, detail::ScalarOf<A> beta, Y&& y) {
  detail::multiply_into<detail::ScalarOf<A>>({}, detail::Side::sparse_left, alpha,
                                             detail::operand(a), x.view(), beta, y);
}

/// Y = alpha * X * A + beta * Y. Where X and Y are vectors, they stand for rows.
template <Sparse A, detail::InputFor<A> X, detail::OutputFor<A> Y>
void multiply(detail::ScalarOf<A> alpha, const X& x, const A& a, detail::ScalarOf<A> beta, Y&& y) {
  detail::multiply_from_right({}, alpha, x, detail::operand(a), beta, y);
}

// Given a device, a product runs there: operands that live elsewhere are copied in for this one
// call, and the result is copied back to where Y is, or else to where the first operand is.

template <Sparse A, detail::InputFor<A> X, detail::OutputFor<A> Y>
void multiply(Device device, detail::ScalarOf<A> alpha, const A& a, const X& x,
              detail::ScalarOf<A> beta, Y&& y) {
  detail::multiply_into<detail::ScalarOf<A>>(device, detail::Side::sparse_left, alpha,
                                             detail::operand(a), x.view(), beta, y);
}

template <Sparse A, detail::InputFor<A> X, detail::OutputFor<A> Y>
void multiply(Device device, detail::ScalarOf<A> alpha, const X& x, const A& a,
              detail::ScalarOf<A> beta, Y&& y) {
  detail::multiply_from_right(device, alpha, x, detail::operand(a), beta, y);
}

/// Where A is on the host, only the operands have to fit in the GPU's memory and its limit: a
/// result that does not is computed in slabs of rows, with `progress` after each.
template <Sparse A, SparseLike<A> B>
CsrOf<A> multiply(Device device, const A& a, const B& b, const Progress& progress = {}) {
  return detail::multiply(device, detail::operand(a), detail::operand(b), progress);
}

}  // namespace sparsa
