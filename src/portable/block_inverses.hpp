// The inverses of the square blocks along a matrix's diagonal.
#pragma once

#include <cstdint>

#include <sparsa/compressed_view.hpp>

namespace sparsa::portable {

/// Fills the arrays of the block-diagonal CSR matrix. Returns the first row of the first block that
/// has no finite inverse, or else the number of rows.
template <class Backend, Value T, Index I>
std::int64_t invert_blocks(Backend backend, CsrView<const T, I> a, int block_size, I* offsets,
                           I* indices, T* values);

}  // namespace sparsa::portable
