// Products of a distributed sparse matrix with dense matrices and vectors. A rank is sent only the
// rows of X that its entries name.
#pragma once

#include <cstddef>
#include <cstdint>

#include <sparsa/mpi/csr.hpp>
#include <sparsa/mpi/dense.hpp>
#include <sparsa/multiply.hpp>

namespace sparsa::mpi {
namespace detail {

/// y = alpha * op(a) * x + beta * y on this rank's rows of x and y, which are apart.
/// `of_plain_vectors` says that alpha is not zero, and that x and y are one column on all ranks'
/// CPUs.
template <Value T, Index I>
void apply(const StoredRows<T, I>& a, Op op, T alpha, DenseView<const T> x, T beta, DenseView<T> y,
           bool of_plain_vectors = false);

template <Value T, Index I>
void apply(const PreparedRows<T, I>& a, Op op, T alpha, DenseView<const T> x, T beta,
           DenseView<T> y, bool of_plain_vectors = false);

template <class Matrix>
struct Scaled {
  typename Matrix::value_type factor;
  Matrix matrix;
};

}  // namespace detail

/// Made by `prepare`: a snapshot of a matrix, split into the entries that need this rank's part of
/// X and those that wait for the others'. Move-only.
template <Value T, Index I = std::int32_t>
class Prepared : public PreparedView<T, I> {
 public:
  Prepared() = default;
  explicit Prepared(const Csr<T, I>& a);
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  Prepared(Prepared&&) noexcept = default;
  Prepared& operator=(Prepared&&) noexcept = default;
  ~Prepared() = default;

  /// Takes the values of A. Throws InvalidArgument if A has another pattern.
  void refresh(const Csr<T, I>& a);
};

template <Value T, Index I>
Prepared<T, I> prepare(const Csr<T, I>& a) {
  return Prepared<T, I>(a);
}

/// Y = alpha * A * X + beta * Y, for vectors too, on A's device. X is spread as A's columns are,
/// and Y as its rows. Y is not read if beta is zero, may be X, and is made if it is
/// default-constructed.
template <template <class, class> class Form, Value T, Index I, class Local>
void multiply(std::type_identity_t<T> alpha, const View<Form, T, I>& a, const Spread<Local>& x,
              std::type_identity_t<T> beta, Spread<Local>& y) {
  if (y.row_parts() == Partition()) {
    y = a.communicator().together([&] {
      const sparsa::detail::Extent own{a.row_parts().own().size(), x.cols()};
      Spread<Local> made(unchecked, a.row_parts(),
                         sparsa::detail::storage_like(Local(), own, a.device(), Layout::row_major));
      multiply(alpha, a, x, T(), made);
      return made;
    });
    return;
  }
  if (&x == &y) return multiply(alpha, a, x.clone(), beta, y);
  sparsa::detail::check_output(
      {y.rows(), y.cols()},
      sparsa::detail::product_extent({a.rows(), a.cols()}, {x.rows(), x.cols()}));
  detail::check_same_parts(a.col_parts(), x.row_parts(), "the columns of A and the rows of X");
  detail::check_same_parts(a.row_parts(), y.row_parts(), "the rows of A and those of Y");
  const bool of_plain_vectors = !a.communicator().is_together() && alpha != T() && x.cols() == 1 &&
                                x.is_on_cpus() && y.is_on_cpus();
  detail::apply<T>(a.form(), a.op(), alpha, x.local(), beta, y.local(), of_plain_vectors);
}

template <sparsa::detail::Number S, template <class, class> class Form, Value T, Index I>
detail::Scaled<View<Form, T, I>> operator*(S number, const View<Form, T, I>& a) {
  return {sparsa::detail::to_value<T>(number), a};
}

namespace detail {

template <class Matrix, class Local>
Spread<Local> operator*(const Scaled<Matrix>& a, const Spread<Local>& x) {
  Spread<Local> y;
  mpi::multiply(a.factor, a.matrix, x, 0, y);
  return y;
}

}  // namespace detail

template <template <class, class> class Form, Value T, Index I, class Local>
Spread<Local> operator*(const View<Form, T, I>& a, const Spread<Local>& x) {
  return 1 * a * x;
}

template <template <class, class> class Form, Value T, Index I>
LinearOperator<T> as_operator(const View<Form, T, I>& a) {
  const auto product_with = [](const View<Form, T, I>& matrix) {
    return [matrix](VectorView<const T> x, VectorView<T> y) {
      detail::apply<T>(matrix.form(), matrix.op(), 1, x, 0, y);
    };
  };
  const auto sum = [ranks = a.communicator()](std::span<double> numbers) { ranks.sum(numbers); };
  const Window rows = a.row_parts().own();
  return {rows.size(),     a.col_parts().own().size(), a.device(),
          product_with(a), product_with(a.adjoint()),  Parts{a.rows(), a.cols(), rows.first, sum}};
}

}  // namespace sparsa::mpi
