#include "core/expression/sparse_leaf.hpp"

#include <fmt/format.h>

#include <sparsa/convert.hpp>

#include "core/backend.hpp"
#include "core/by_rows.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "core/multiply.hpp"
#include "core/overloaded.hpp"
#include "portable/dense_conversion.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I>
const char* format_name(const SparseOperand<T, I>& a) {
  const Overloaded name{
      [](CsrView<const T, I>) { return "Csr"; }, [](CscView<const T, I>) { return "Csc"; },
      [](CooView<const T, I>) { return "Coo"; }, [](BsrView<const T, I>) { return "Bsr"; },
      [](BscView<const T, I>) { return "Bsc"; }};
  return std::visit(name, a.stored);
}

template <Value T, Index I>
DenseView<const T> stored_values(const SparseOperand<T, I>& a) {
  const auto values = [](const auto& view) {
    return VectorView<const T>(unchecked, view.nnz(), view.values(), 1, view.device());
  };
  return std::visit(values, a.stored);
}

template <Value T, Index I>
T element_of(const SparseOperand<T, I>& a, std::int64_t row, std::int64_t col) {
  const bool flip = is_stored_by_columns(a);
  if (flip) std::swap(row, col);
  const ByRows<T, I> rows = by_rows(flip ? a.transpose() : a, Keep::yes);
  return dispatch(a.device(),
                  [&](auto backend) { return portable::element(backend, rows.matrix, row, col); });
}

template <Value T, Index I>
void add_entries(T factor, const SparseOperand<T, I>& a, DenseView<T> target) {
  const bool flip = is_stored_by_columns(a);
  if (flip) target = target.transpose();
  const ByRows<T, I> rows = by_rows(flip ? a.transpose() : a, Keep::no);
  dispatch(target.device(),
           [&](auto backend) { portable::add_entries(backend, factor, rows.matrix, target); });
}

}  // namespace

template <Value T>
void SparseLeaf<T>::transpose() {
  std::visit([](auto& a) { a = a.transpose(); }, matrix);
}

template <Value T>
void SparseLeaf<T>::conjugate() {
  std::visit([](auto& a) { a.conjugated = ComplexValue<T> && !a.conjugated; }, matrix);
}

template <Value T>
bool SparseLeaf<T>::is_conjugated() const {
  return std::visit([](const auto& a) { return a.conjugated; }, matrix);
}

template <Value T>
std::string SparseLeaf<T>::name() const {
  const auto describe = [](const auto& a) {
    return fmt::format("{}[{}]", format_name(a), describe_shape(a.rows(), a.cols()));
  };
  return std::visit(describe, matrix);
}

template <Value T>
DenseView<const T> SparseLeaf<T>::values() const {
  return std::visit([](const auto& a) { return stored_values(a); }, matrix);
}

template <Value T>
T SparseLeaf<T>::element(std::int64_t row, std::int64_t col, Device device) const {
  return std::visit([&](const auto& a) { return element_of(a.on(device), row, col); }, matrix);
}

template <Value T>
SparseLeaf<T> SparseLeaf<T>::canonical(Device device) const {
  const auto sum_duplicates = [&]<class I>(const SparseOperand<T, I>& a) -> SparseLeaf {
    if (!std::holds_alternative<CooView<const T, I>>(a.stored)) return *this;
    auto [view, owner] = hold(to_csr(a.on(device)));
    return {operand(view), std::move(owner)};
  };
  return std::visit(sum_duplicates, matrix);
}

template <Value T>
void SparseLeaf<T>::add_to(T factor, DenseView<T> target) const {
  std::visit([&](const auto& a) { add_entries(factor, a, target); }, matrix);
}

template <Value T>
void SparseLeaf<T>::multiply_after(const std::function<void()>& earlier, T alpha,
                                   DenseView<const T> x, T beta, DenseView<T> y) const {
  std::visit([&](const auto& a) { detail::multiply_after(earlier, alpha, a, x, beta, y); }, matrix);
}

#define SPARSA_INSTANTIATE(T) template struct SparseLeaf<T>;
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
