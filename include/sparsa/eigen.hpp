// Eigen's matrices as sparsa views, and results as Eigen matrices. Optional: this is the only
// header that needs Eigen.
#pragma once

#include <type_traits>
#include <utility>

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include <sparsa/convert.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/error.hpp>

namespace sparsa {
namespace detail {

template <class M>
concept EigenSparse = requires(M& a) { a.outerIndexPtr(); };

template <class M>
concept EigenDense = requires(M& a) {
  a.data();
  a.rowStride();
};

/// Maps and blocks only refer to elements, so they may be temporaries.
template <class M>
constexpr void refuse_temporary_owner() {
  static_assert(
      std::is_lvalue_reference_v<M> ||
          !std::is_same_v<std::remove_cvref_t<M>, typename std::remove_cvref_t<M>::PlainObject>,
      "a view of a temporary Eigen matrix would dangle; give the matrix a name");
}

template <Value T, Index I, Layout L>
auto copy_to_eigen(CompressedView<const T, I, L> a) {
  constexpr int order = L == Layout::row_major ? Eigen::RowMajor : Eigen::ColMajor;
  Eigen::SparseMatrix<T, order, I> result(a.rows(), a.cols());
  result.resizeNonZeros(a.nnz());
  copy(a.offsets(), a.device(), result.outerIndexPtr(), Device::cpu(), result.outerSize() + 1);
  copy(a.indices(), a.device(), result.innerIndexPtr(), Device::cpu(), a.nnz());
  copy(a.values(), a.device(), result.valuePtr(), Device::cpu(), a.nnz());
  return result;
}

}  // namespace detail

/// A CSR or CSC view of a compressed `SparseMatrix`, or of a `Map` or `Ref` of one.
template <detail::EigenSparse M>
auto from_eigen(M&& a) {
  detail::refuse_temporary_owner<M>();
  using Plain = std::remove_cvref_t<M>;
  using T = std::remove_pointer_t<decltype(a.valuePtr())>;
  constexpr Layout layout = Plain::IsRowMajor ? Layout::row_major : Layout::col_major;
  if (!a.isCompressed()) {
    throw InvalidArgument("the Eigen matrix is not compressed; call its makeCompressed()");
  }
  return CompressedView<T, typename Plain::StorageIndex, layout>(
      a.rows(), a.cols(), a.nonZeros(), a.outerIndexPtr(), a.innerIndexPtr(), a.valuePtr());
}

/// A view of a matrix, a map or a block. That of a column vector is a VectorView.
template <detail::EigenDense M>
auto from_eigen(M&& a) {
  detail::refuse_temporary_owner<M>();
  using T = std::remove_pointer_t<decltype(a.data())>;
  if constexpr (std::remove_cvref_t<M>::ColsAtCompileTime == 1) {
    return VectorView<T>(a.rows(), a.data(), a.rowStride());
  } else {
    return DenseView<T>(a.rows(), a.cols(), a.data(), a.rowStride(), a.colStride());
  }
}

/// A copy on the host, from any device: column-major for CSC, and row-major for the other formats.
template <Sparse A>
auto to_eigen(const A& a) {
  if constexpr (requires { detail::copy_to_eigen(a.view()); }) {
    return detail::copy_to_eigen(a.view());
  } else {
    return to_eigen(to_csr(a));
  }
}

/// A copy on the host, from any device: `VectorX` for a vector, and `MatrixX` for the rest.
template <DenseOperand X>
auto to_eigen(const X& x) {
  using T = typename X::value_type;
  constexpr int cols = detail::StoredVector<X> ? 1 : Eigen::Dynamic;
  Eigen::Matrix<T, Eigen::Dynamic, cols> result(x.rows(), x.cols());
  if (x.device().is_gpu()) {
    const Dense<T> packed(detail::lazy(x), x.device(), Layout::col_major);
    copy(packed.data(), packed.device(), result.data(), Device::cpu(), packed.size());
  } else {
    from_eigen(result) = detail::lazy(x);
  }
  return result;
}

}  // namespace sparsa
