// Marking the nonzeros of a row-major matrix.
#pragma once

#include <sparsa/dense_view.hpp>

#include "core/backend.hpp"
#include "core/nonzero_marks.hpp"

namespace sparsa::gpu {

template <Value T>
void mark_rows(Backend backend, DenseView<const T> a, NonzeroMarks marks);

}  // namespace sparsa::gpu
