#include <sparsa/toolbox/rowwise.hpp>

#include <algorithm>

#include "core/csr_arrays.hpp"
#include "core/instantiate.hpp"
#include "core/toolbox/on_rows.hpp"
#include "portable/toolbox/rowwise.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I>
bool is_csc(const SparseOperand<T, I>& a) {
  return std::holds_alternative<CscView<const T, I>>(a.stored);
}

/// Calls `reduce(backend, axis, csr, results)`, where that axis of `csr` is the rows of A. A GPU
/// cannot scatter sums repeatably, so it regroups a matrix that is stored by columns.
template <Value Result, Value T, Index I, class Reduce>
Vector<Result> for_each_row(const SparseOperand<T, I>& a, Reduce reduce) {
  const Axis axis = is_csc(a) && !a.device().is_gpu() ? Axis::cols : Axis::rows;
  const AsCsr csr(axis == Axis::cols ? a.transpose() : a, Keep::yes);
  auto results = Vector<Result>::uninitialized(a.rows(), a.device());
  dispatch(a.device(), [&](auto backend) { reduce(backend, axis, csr.view(), results.data()); });
  return results;
}

}  // namespace

template <Value T, Index I>
Vector<T> Rowwise<T, I>::sums(const SparseOperand<T, I>& a) {
  return for_each_row<T>(a, [](auto backend, Axis axis, CsrView<const T, I> csr, T* sums) {
    const I* const as_stored = nullptr;
    portable::sum_along(backend, axis, pattern(csr), as_stored, csr.values(), 1, sums);
  });
}

template <Value T, Index I>
Vector<Real<T>> Rowwise<T, I>::norms(const SparseOperand<T, I>& a, Norm norm) {
  return for_each_row<Real<T>>(SparseOperand<T, I>{a.stored},
                               [&](auto backend, Axis axis, auto csr, Real<T>* norms) {
                                 portable::norms_along(backend, axis, csr, norm, norms);
                               });
}

template <Value T, Index I>
Vector<T> Rowwise<T, I>::diagonal(const SparseOperand<T, I>& a, std::int64_t offset) {
  offset = std::clamp(offset, -a.rows(), a.cols());
  if (is_csc(a)) return diagonal(a.transpose(), -offset);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t col = std::max<std::int64_t>(offset, 0);
  auto result = Vector<T>::uninitialized(std::min(a.rows() - row, a.cols() - col), a.device());
  on_rows(a, [&](auto backend, auto csr) {
    portable::read_diagonal(backend, csr, row, col, result.size(), result.data());
  });
  return result;
}

template <Value T, Index I>
Csr<T, I> Rowwise<T, I>::scale(const SparseOperand<T, I>& a, Axis axis,
                               VectorView<const T> factors) {
  check_length("factors", factors.size(), axis == Axis::rows ? a.rows() : a.cols());
  const Device device = a.device();
  if (!factors.empty()) check_same_place(device, factors.device());
  return on_rows(a, [&](auto backend, auto csr) {
    CsrArrays<T, I> c({csr.offsets(), csr.rows() + 1, device, device}, csr.cols(), csr.nnz());
    copy(csr.indices(), device, c.indices.data(), device, csr.nnz());
    portable::scale_along(backend, axis, csr, factors, c.values.data());
    return c.finish();
  });
}

#define SPARSA_INSTANTIATE(T, I) template struct Rowwise<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
