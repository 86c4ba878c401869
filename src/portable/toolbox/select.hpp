// Matrices made of some of another's entries. Arguments are in range.
#pragma once

#include <cstdint>

#include "core/csr_arrays.hpp"

namespace sparsa::portable {

/// Rows that are each one run of another matrix's entries, from `sources[row]` on.
template <Index I>
struct Runs {
  Buffer<I> sources;
  Buffer<I> offsets;
  std::int64_t nnz;
};

/// Row r keeps its columns from `first + slope * r` to before `last + slope * r`.
struct Window {
  std::int64_t first;
  std::int64_t last;
  int slope;
};

template <class Backend, Index I>
Runs<I> runs_in_window(Backend backend, Pattern<I> a, Window window);

/// Throws IndexOverflow if those rows have too many entries.
template <class Backend, Index I>
Runs<I> runs_of_rows(Backend backend, Pattern<I> a, const I* rows, std::int64_t count);

/// The result has `cols` columns, of which the first is A's `first_col`.
template <class Backend, Value T, Index I>
CsrArrays<T, I> copy_runs(Backend backend, CsrView<const T, I> a, Runs<I> runs,
                          std::int64_t first_col, std::int64_t cols);

/// A has entries.
template <class Backend, Value T, Index I>
CsrArrays<T, I> prune(Backend backend, CsrView<const T, I> a, double threshold);

/// A has entries. The rows of the result are sorted only if `cols` ascend.
template <class Backend, Value T, Index I>
CsrArrays<T, I> gather_columns(Backend backend, CsrView<const T, I> a, const I* cols,
                               std::int64_t count);

/// The same where no column is taken twice: column j becomes `new_col[j]`, or goes if that is -1.
template <class Backend, Value T, Index I>
CsrArrays<T, I> renumber_columns(Backend backend, CsrView<const T, I> a, const I* new_col,
                                 std::int64_t cols);

template <class Backend, Index I>
void renumber(Backend backend, const I* new_number, I* numbers, std::int64_t count);

/// Of a list of numbers below a limit.
template <Index I>
struct Inverse {
  Buffer<I> places;             ///< Where each number is in the list, or -1.
  std::int64_t least_repeated;  ///< The limit if none is there twice.
};

template <class Backend, Index I>
Inverse<I> invert(Backend backend, const I* numbers, std::int64_t count, std::int64_t limit);

}  // namespace sparsa::portable
