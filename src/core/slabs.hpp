// A sparse product that is too large for the GPU, computed in slabs of rows.
#pragma once

#include <sparsa/compressed.hpp>
#include <sparsa/progress.hpp>

namespace sparsa::detail {

/// A * B on the host, from operands on one stream of a GPU.
template <Value T, Index I>
Csr<T, I> multiply_in_slabs(CsrView<const T, I> a, CsrView<const T, I> b, const Progress& progress);

}  // namespace sparsa::detail
