// Fills in the triangle that a file with a symmetry leaves out.
#pragma once

#include <sparsa/dense.hpp>
#include <sparsa/io.hpp>

#include "io/matrix_market/body.hpp"

namespace sparsa::io {

/// Writes after the listed entries the mirror image of each that is off the diagonal, and returns
/// the count of both. They may lie in either triangle, but an entry whose image is listed too is
/// refused.
template <Value T, Index I>
std::int64_t append_mirror_images(const FileHeader& header, const LineNumbers& lines, I* rows,
                                  I* cols, T* values);

/// The n x n matrix whose lower triangle is listed column by column.
template <Value T>
Dense<T> from_lower_triangle(const T* listed, std::int64_t n, Symmetry symmetry);

}  // namespace sparsa::io
