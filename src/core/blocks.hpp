// The way from block formats back to scalars.
#pragma once

#include <sparsa/operand.hpp>

namespace sparsa::detail {

/// `a` is stored as BSR or BSC.
template <Value T, Index I>
Csr<T, I> from_blocks(const SparseOperand<T, I>& a);

}  // namespace sparsa::detail
