// The steps of sparsa/parts.hpp, which describes them.
#pragma once

#include <sparsa/parts.hpp>

namespace sparsa::portable {

template <class Backend, Index I>
part_steps::Entries<I> entries_outside(Backend backend, part_steps::Window window,
                                       std::int64_t rows, const I* offsets, const I* indices);

template <class Backend, Index I>
void renumber(Backend backend, const I* from, std::int64_t count, part_steps::Window window,
              std::int64_t shift, const I* others, I* to);

template <class Backend, Index I>
void gather_indices(Backend backend, const I* from, const Buffer<I>& positions, I* to);

template <class Backend, Value T, Index I>
void gather_rows(Backend backend, DenseView<const T> from, const I* rows, DenseView<T> to);

template <class Backend, Value T, Index I>
void add_to_rows(Backend backend, DenseView<const T> from, const I* rows, DenseView<T> to);

}  // namespace sparsa::portable
