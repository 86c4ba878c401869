// Any sparse operand as plain CSR, for operations that are written for that form alone.
#pragma once

#include <memory>

#include <sparsa/convert.hpp>

#include "core/by_rows.hpp"

namespace sparsa::detail {

/// `factor * a`. Views what it can of the operand, and holds the rest.
template <Value T, Index I>
class AsCsr {
 public:
  /// With `Keep::yes`, an owner that is stored by columns keeps its pattern by rows, so that later
  /// calls only gather its values.
  explicit AsCsr(const SparseOperand<T, I>& a, Keep keep = Keep::no, T factor = 1);

  CsrView<const T, I> view() const { return view_; }

 private:
  Csr<T, I> copy_;
  std::shared_ptr<const void> regrouped_;
  Buffer<T> values_;
  CsrView<const T, I> view_ = copy_.view();
};

/// Any values with the pattern `a`.
template <class T, Index I>
CsrView<T, I> with_values(Pattern<I> a, T* values, Device device) {
  return {unchecked, a.rows, a.cols, a.nnz, a.offsets, a.indices, values, device};
}

}  // namespace sparsa::detail
