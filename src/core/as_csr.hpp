// Any sparse operand as plain CSR, for operations that are written for that form alone.
#pragma once

#include <memory>

#include <sparsa/convert.hpp>

#include "core/by_rows.hpp"

namespace sparsa::detail {

struct PatternOnly {};

/// `factor * a`. Views what it can of the operand, and holds the rest.
template <Value T, Index I>
class AsCsr {
 public:
  /// With `Keep::yes`, an owner that is stored by columns keeps its pattern by rows, so that later
  /// calls only gather its values.
  explicit AsCsr(const SparseOperand<T, I>& a, Keep keep = Keep::no, T factor = 1);

  /// For work on the pattern alone. The view's values are there, but in no particular order.
  AsCsr(PatternOnly, const SparseOperand<T, I>& a) { find_rows(a, Keep::yes); }

  CsrView<const T, I> view() const { return view_; }

 private:
  /// What is left to do to the values of the view.
  struct Pending {
    const I* order;
    bool conjugated;
  };

  Pending find_rows(const SparseOperand<T, I>& a, Keep keep);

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
