// The step from an operand in any format to a back end's function on CSR.
#pragma once

#include "core/as_csr.hpp"
#include "core/backend.hpp"

namespace sparsa::detail {

/// Calls `work(backend, a)` with A in CSR.
template <Value T, Index I, class Work>
auto on_rows(const SparseOperand<T, I>& a, Work work) {
  const AsCsr rows(a);
  return dispatch(a.device(), [&](auto backend) { return work(backend, rows.view()); });
}

}  // namespace sparsa::detail
