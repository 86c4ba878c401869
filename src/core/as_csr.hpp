// Any sparse operand as plain CSR, for operations that are written for that form alone.
#pragma once

#include <variant>

#include <sparsa/convert.hpp>

namespace sparsa::detail {

/// Views the operand if it is plain CSR already, and holds a converted copy otherwise.
template <Value T, Index I>
class AsCsr {
 public:
  explicit AsCsr(const SparseOperand<T, I>& a) : view_(view_or_convert(a)) {}

  CsrView<const T, I> view() const { return view_; }

 private:
  CsrView<const T, I> view_or_convert(const SparseOperand<T, I>& a) {
    const auto* csr = std::get_if<CsrView<const T, I>>(&a.stored);
    if (csr != nullptr && !a.conjugated) return *csr;
    copy_ = to_csr(a);
    return copy_.view();
  }

  Csr<T, I> copy_;
  CsrView<const T, I> view_;
};

}  // namespace sparsa::detail
