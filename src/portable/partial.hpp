// The steps around the kernels of the partial products.
#pragma once

#include <cstdint>
#include <optional>

#include "core/csr_arrays.hpp"

namespace sparsa::portable {

/// The number of scalar multiplications in each row of A * B.
template <class Backend, Index I>
Buffer<std::int64_t> row_products(Backend backend, Pattern<I> a, Pattern<I> b);

/// The entries of `a` whose sums are not vacant, or nothing if that is all of them.
template <class Backend, Value T, Index I>
std::optional<Csr<T, I>> drop_vacancies(Backend backend, Pattern<I> a, const T* sums);

/// `slab` is the rows of a matrix from `first_row` on, after `entries_before` entries, and
/// `left_out` some of that matrix's entries. Copies the slab's other entries to their places among
/// all such.
template <class Backend, Value T, Index I>
void copy_all_but(Backend backend, CsrView<const T, I> slab, I first_row,
                  std::int64_t entries_before, Pattern<I> left_out, CsrArrays<T, I>& c);

}  // namespace sparsa::portable
