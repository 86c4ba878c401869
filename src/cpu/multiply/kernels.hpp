// The CPU's kernels for products with a dense operand.
#pragma once

#include "core/product.hpp"

namespace sparsa::cpu {

/// Stores the block rows from `first` to before `last`.
template <class V, Index I>
using RowsKernel = void (*)(const Product<V, I>& product, I first, I last);

/// For scalars that are stored by rows, and one column that is contiguous in x.
template <class V, Index I>
RowsKernel<V, I> vector_kernel(std::int64_t rows_a_thread);

/// For blocks and such a column. Null if there is none for this shape.
template <RealValue R, Index I>
RowsKernel<R, I> square_kernel(BlockShape shape);

/// For any product.
template <class V, Index I>
RowsKernel<V, I> tile_kernel();

}  // namespace sparsa::cpu
