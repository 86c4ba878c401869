// Copies with other types, or with a function of each stored value. They keep the format and the
// pattern, and take dense matrices and vectors too.
#pragma once

#include <cstdint>
#include <type_traits>

#include <sparsa/convert.hpp>
#include <sparsa/operators.hpp>

namespace sparsa {
namespace detail {

enum class ValueMap : std::uint8_t { same, imaginary_part, magnitude, reciprocal, one };

template <Value To, Value From>
Buffer<To> mapped_values(ValueMap map, const From* values, std::int64_t count, Device device);

template <Index To, Index From>
Buffer<To> cast_indices(const From* indices, std::int64_t count, Device device);

template <Value T>
void scale_values(T factor, T* values, std::int64_t count, Device device);

template <Value U, Index J, Sparse Matrix>
auto mapped(ValueMap map, const Matrix& a) {
  if constexpr (!requires { a.values(); }) {
    return mapped<U, J>(map, sparsa::to_csr(a));
  } else {
    check_sizes<J>(a.rows(), a.cols(), a.nnz());
    const auto copy_of = [&](const auto* indices, std::int64_t count) {
      return cast_indices<J>(indices, count, a.device());
    };
    Buffer<U> values = mapped_values<U>(map, a.values(), a.nnz(), a.device());
    if constexpr (requires { a.row_indices(); }) {
      return Coo<U, J>(unchecked, a.rows(), a.cols(), copy_of(a.row_indices(), a.nnz()),
                       copy_of(a.col_indices(), a.nnz()), std::move(values));
    } else if constexpr (requires { a.block_shape(); }) {
      const auto lines = Matrix::layout == Layout::row_major ? a.block_rows() : a.block_cols();
      return Blocked<U, J, Matrix::layout>(unchecked, a.rows(), a.cols(), a.block_shape(),
                                           copy_of(a.offsets(), lines + 1),
                                           copy_of(a.indices(), a.blocks()), std::move(values));
    } else {
      using Result = Compressed<U, J, Matrix::layout>;
      return Result(unchecked, a.rows(), a.cols(),
                    copy_of(a.offsets(), Result::offset_count(a.rows(), a.cols())),
                    copy_of(a.indices(), a.nnz()), std::move(values));
    }
  }
}

template <Value U, Sparse Matrix>
auto mapped(ValueMap map, const Matrix& a) {
  return mapped<U, typename Matrix::index_type>(map, a);
}

template <Value U, DenseOperand X>
auto mapped(ValueMap map, const X& x) {
  using T = ValueOf<X>;
  if constexpr (std::is_same_v<X, Vector<T>>) {
    return Vector<U>(mapped_values<U>(map, x.data(), x.size(), x.device()));
  } else if constexpr (std::is_same_v<X, Dense<T>>) {
    return Dense<U>(x.rows(), x.cols(), mapped_values<U>(map, x.data(), x.size(), x.device()),
                    x.layout());
  } else {
    return mapped<U>(map, std::conditional_t<StoredVector<X>, Vector<T>, Dense<T>>(lazy(x)));
  }
}

template <class X>
concept AnyMatrix = Sparse<X> || DenseOperand<X>;

template <class Matrix>
concept WritableSparse = Sparse<std::remove_cvref_t<Matrix>> && requires(Matrix& a) {
  { a.values() } -> std::same_as<ValueOf<Matrix>*>;
};

}  // namespace detail

/// A copy with values of type U. A real U takes the real part. A conjugated view gives a Csr, and
/// an expression a Dense.
template <Value U, detail::AnyMatrix X>
auto cast(const X& x) {
  return detail::mapped<U>(detail::ValueMap::same, x);
}

/// The same with indices of type J. Throws IndexOverflow if they cannot hold the matrix.
template <Value U, Index J, Sparse Matrix>
auto cast(const Matrix& a) {
  return detail::mapped<U, J>(detail::ValueMap::same, a);
}

template <detail::AnyMatrix X>
auto real(const X& x) {
  return cast<Real<detail::ValueOf<X>>>(x);
}

template <detail::AnyMatrix X>
auto imag(const X& x) {
  return detail::mapped<Real<detail::ValueOf<X>>>(detail::ValueMap::imaginary_part, x);
}

/// The magnitude of each stored value, and so of each duplicate of a Coo.
template <detail::AnyMatrix X>
auto abs(const X& x) {
  return detail::mapped<Real<detail::ValueOf<X>>>(detail::ValueMap::magnitude, x);
}

/// One over each stored value.
template <detail::AnyMatrix X>
auto reciprocal(const X& x) {
  return detail::mapped<detail::ValueOf<X>>(detail::ValueMap::reciprocal, x);
}

/// One in place of each stored value.
template <detail::AnyMatrix X>
auto ones_like(const X& x) {
  return detail::mapped<detail::ValueOf<X>>(detail::ValueMap::one, x);
}

/// Scales in place, so that plans for the matrix stay valid.
template <detail::WritableSparse Matrix, detail::Number S>
Matrix&& operator*=(Matrix&& a, S number) {
  detail::scale_values(detail::to_value<detail::ValueOf<Matrix>>(number), a.values(), a.nnz(),
                       a.device());
  return std::forward<Matrix>(a);
}

/// Multiplies by the reciprocal.
template <detail::WritableSparse Matrix, detail::Number S>
Matrix&& operator/=(Matrix&& a, S number) {
  using T = detail::ValueOf<Matrix>;
  return std::forward<Matrix>(a) *= T(1) / detail::to_value<T>(number);
}

}  // namespace sparsa
