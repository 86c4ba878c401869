// Steps that put matrices together. The sizes of the results are known to fit their index type.
#pragma once

#include <cstdint>

#include "core/csr_arrays.hpp"

namespace sparsa::portable {

/// `to[k] = from[k] + shift`.
template <class Backend, Index I>
void copy_shifted(Backend backend, const I* from, std::int64_t count, std::int64_t shift, I* to);

/// `sums[k] += terms[k]`.
template <class Backend, Index I>
void add_offsets(Backend backend, const I* terms, std::int64_t count, I* sums);

/// The pattern of the smallest square matrix with `count` entries at (i, i + offset).
template <class Backend, Index I>
void write_diagonal(Backend backend, std::int64_t count, std::int64_t offset, I* offsets,
                    I* indices);

/// Copies each row of A to `next[row]` in C, with its columns moved right by `first_col`, and moves
/// `next` past it.
template <class Backend, Value T, Index I>
void append_to_rows(Backend backend, CsrView<const T, I> a, std::int64_t first_col, I* next,
                    CsrArrays<T, I>& c);

/// A and B have entries.
template <class Backend, Value T, Index I>
void write_kron(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, CsrArrays<T, I>& c);

}  // namespace sparsa::portable
