#include "core/as_csr.hpp"

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "portable/csr_order.hpp"

namespace sparsa::detail {

template <Value T, Index I>
auto AsCsr<T, I>::find_rows(const SparseOperand<T, I>& a, Keep keep) -> Pending {
  if (const auto* const csr = std::get_if<CsrView<const T, I>>(&a.stored)) {
    view_ = *csr;
    return {nullptr, a.conjugated};
  }
  const auto* const csc = std::get_if<CscView<const T, I>>(&a.stored);
  if (csc != nullptr && csc->analysis() != nullptr && keep == Keep::yes) {
    const ByRows<T, I> rows = by_rows(a, keep);
    regrouped_ = rows.storage;
    view_ = with_values<const T, I>(rows.matrix, csc->values(), a.device());
    return {rows.matrix.order, a.conjugated};
  }
  copy_ = to_csr(a);
  view_ = copy_.view();
  return {nullptr, false};
}

template <Value T, Index I>
AsCsr<T, I>::AsCsr(const SparseOperand<T, I>& a, Keep keep, T factor) {
  const Device device = a.device();
  const Pending pending = find_rows(a, keep);
  if (pending.order == nullptr && !pending.conjugated && factor == T(1)) return;

  values_ = Buffer<T>(view_.nnz(), device);
  dispatch(device, [&](auto backend) {
    portable::gather_values(backend, portable::ValueOrder<I>{view_.nnz(), pending.order, nullptr},
                            view_.values(), pending.conjugated, factor, values_.data());
  });
  view_ = with_values<const T>(pattern(view_), values_.data(), device);
}

#define SPARSA_INSTANTIATE(T, I) template class AsCsr<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
