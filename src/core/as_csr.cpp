#include "core/as_csr.hpp"

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "portable/csr_order.hpp"

namespace sparsa::detail {

template <Value T, Index I>
AsCsr<T, I>::AsCsr(const SparseOperand<T, I>& a, Keep keep, T factor) {
  const Device device = a.device();
  const auto* const csc = std::get_if<CscView<const T, I>>(&a.stored);
  const I* order = nullptr;
  bool conjugated = a.conjugated;
  if (const auto* const csr = std::get_if<CsrView<const T, I>>(&a.stored)) {
    view_ = *csr;
  } else if (csc != nullptr && csc->analysis() != nullptr && keep == Keep::yes) {
    const ByRows<T, I> rows = by_rows(a, keep);
    regrouped_ = rows.storage;
    order = rows.matrix.order;
    view_ = with_values<const T, I>(rows.matrix, csc->values(), device);
  } else {
    copy_ = to_csr(a);
    conjugated = false;
    view_ = copy_.view();
  }
  if (order == nullptr && !conjugated && factor == T(1)) return;

  values_ = Buffer<T>(view_.nnz(), device);
  dispatch(device, [&](auto backend) {
    portable::gather_values(backend, portable::ValueOrder<I>{view_.nnz(), order, nullptr},
                            view_.values(), conjugated, factor, values_.data());
  });
  view_ = with_values<const T>(pattern(view_), values_.data(), device);
}

#define SPARSA_INSTANTIATE(T, I) template class AsCsr<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
