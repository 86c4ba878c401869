// The one plain form to which every sparse argument shrinks before it reaches compiled code.
#pragma once

#include <cstdint>
#include <variant>

#include <sparsa/blocked.hpp>
#include <sparsa/compressed.hpp>
#include <sparsa/conjugated.hpp>
#include <sparsa/coo.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
struct SparseOperand {
  std::variant<CsrView<const T, I>, CscView<const T, I>, CooView<const T, I>, BsrView<const T, I>,
               BscView<const T, I>>
      stored;
  bool conjugated = false;

  std::int64_t rows() const {
    return std::visit([](const auto& a) { return a.rows(); }, stored);
  }
  std::int64_t cols() const {
    return std::visit([](const auto& a) { return a.cols(); }, stored);
  }
  Device device() const {
    return std::visit([](const auto& a) { return a.device(); }, stored);
  }
  SparseOperand transpose() const {
    return std::visit([&](const auto& a) { return SparseOperand{a.transpose(), conjugated}; },
                      stored);
  }
  SparseOperand on(Device device) const {
    return std::visit([&](const auto& a) { return SparseOperand{a.on(device), conjugated}; },
                      stored);
  }
};

template <class Matrix>
using OperandOf = SparseOperand<typename Matrix::value_type, typename Matrix::index_type>;

template <class Matrix>
  requires requires(const Matrix& a) { typename OperandOf<Matrix>; } &&
           std::constructible_from<decltype(OperandOf<Matrix>::stored),
                                   decltype(std::declval<const Matrix&>().view())>
OperandOf<Matrix> operand(const Matrix& a) {
  return {a.view()};
}

template <class Matrix>
OperandOf<Matrix> operand(const Conjugated<Matrix>& a) {
  return {a.conjugate(), ComplexValue<typename Matrix::value_type>};
}

}  // namespace detail

/// Any sparse owner or view, transposed or conjugated or neither.
template <class Matrix>
concept Sparse = requires(const Matrix& a) { detail::operand(a); };

template <Sparse Matrix>
using CsrOf = Csr<typename Matrix::value_type, typename Matrix::index_type>;

}  // namespace sparsa
