// The CPU's kernels for products with a dense operand.
#pragma once

#include "core/product.hpp"

namespace sparsa::cpu {

/// Stores the block rows from `first` to before `last`.
template <class V, Index I>
using RowsKernel = void (*)(const Product<V, I>& product, I first, I last);

/// For one column that is contiguous in x. Null if there is none for this matrix.
template <class V, Index I>
RowsKernel<V, I> vector_kernel(const BlockRows<V, I>& a);

/// For any product.
template <class V, Index I>
RowsKernel<V, I> tile_kernel();

}  // namespace sparsa::cpu
