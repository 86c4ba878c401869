#include <sparsa/linear_operator.hpp>

#include <memory>

#include <sparsa/multiply.hpp>

#include "core/instantiate.hpp"

namespace sparsa {
namespace {

template <class View>
View with_analysis(View a, const detail::PatternAnalysis* analysis) {
  if constexpr (requires { a.row_indices(); }) {
    return {unchecked,       a.rows(),   a.cols(),   a.nnz(), a.row_indices(),
            a.col_indices(), a.values(), a.device(), analysis};
  } else if constexpr (requires { a.block_shape(); }) {
    return {unchecked,   a.rows(),    a.cols(),   a.block_shape(), a.nnz() / a.block_shape().size(),
            a.offsets(), a.indices(), a.values(), a.device(),      analysis};
  } else {
    return {unchecked,   a.rows(),   a.cols(),   a.nnz(), a.offsets(),
            a.indices(), a.values(), a.device(), analysis};
  }
}

/// Borrowed arrays get an analysis of their own, which each product would otherwise repeat.
template <Value T, Index I>
LinearOperator<T> operator_of(detail::SparseOperand<T, I> a, detail::Keeper keeper) {
  std::visit(
      [&](auto& view) {
        if (view.analysis() != nullptr) return;
        const auto analysis = std::make_shared<const detail::PatternAnalysis>(view.device());
        view = with_analysis(view, analysis.get());
        keeper = analysis;
      },
      a.stored);
  const auto product_with = [&](detail::SparseOperand<T, I> op) {
    return [op, keeper](VectorView<const T> x, VectorView<T> y) {
      detail::multiply<T, I>(1, op, x, 0, y);
    };
  };
  detail::SparseOperand<T, I> adjoint = a.transpose();
  adjoint.conjugated = ComplexValue<T> && !a.conjugated;
  return {a.rows(), a.cols(), a.device(), product_with(a), product_with(adjoint)};
}

}  // namespace

template <Value T>
LinearOperator<T> LinearOperator<T>::of(detail::SparseOperand<T, std::int32_t> a,
                                        const detail::Keeper& keeper) {
  return operator_of(a, keeper);
}

template <Value T>
LinearOperator<T> LinearOperator<T>::of(detail::SparseOperand<T, std::int64_t> a,
                                        const detail::Keeper& keeper) {
  return operator_of(a, keeper);
}

#define SPARSA_INSTANTIATE(T) template class LinearOperator<T>;
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa
