// Between the entries of a sparse matrix and the elements of a dense one.
#pragma once

#include <cstdint>

#include <sparsa/compressed.hpp>
#include <sparsa/dense_view.hpp>

#include "core/block_rows.hpp"
#include "core/nonzero_marks.hpp"

namespace sparsa::portable {

/// target += factor * a, where no two entries share a position.
template <class Backend, Value T, Index I>
void add_entries(Backend backend, T factor, const BlockRows<T, I>& a, DenseView<T> target);

/// The sum of the entries at one position.
template <class Backend, Value T, Index I>
T element(Backend backend, const BlockRows<T, I>& a, std::int64_t row, std::int64_t col);

template <class Backend, Value T>
void mark_nonzeros(Backend backend, DenseView<const T> a, NonzeroMarks marks);

/// Reads only the marked elements.
template <Index I, class Backend, Value T>
Csr<T, I> gather_marked(Backend backend, DenseView<const T> a, NonzeroMarks marks);

}  // namespace sparsa::portable
