// Fills in the triangle that a file with a symmetry leaves out.
#pragma once

#include <sparsa/coo.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/io.hpp>

#include "io/matrix_market/body.hpp"

namespace sparsa::io {

/// The listed entries, then the mirror image of each that is off the diagonal. They may lie in
/// either triangle, but an entry whose image is listed too is refused.
template <Value T, Index I>
Coo<T, I> with_mirror_images(const Coo<T, I>& listed, Symmetry symmetry, const LineNumbers& lines);

/// The n x n matrix whose lower triangle is listed column by column.
template <Value T>
Dense<T> from_lower_triangle(const T* listed, std::int64_t n, Symmetry symmetry);

}  // namespace sparsa::io
