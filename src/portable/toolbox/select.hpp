// Matrices made of some of another's entries. Arguments are in range.
#pragma once

#include <cstdint>

#include <sparsa/compressed.hpp>

#include "core/native.hpp"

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
Csr<T, I> copy_runs(Backend backend, CsrView<const T, I> a, Runs<I> runs, std::int64_t first_col,
                    std::int64_t cols);

/// A has entries.
template <class Backend, Value T, Index I>
Csr<T, I> prune(Backend backend, CsrView<const T, I> a, double threshold);

/// A has entries. The rows of the result are sorted only if `cols` ascend.
template <class Backend, Value T, Index I>
Csr<T, I> gather_columns(Backend backend, CsrView<const T, I> a, const I* cols, std::int64_t count);

/// The least of `count` numbers below `count` that is there twice, or else `count`.
template <class Backend, Index I>
std::int64_t least_repeated(Backend backend, const I* numbers, std::int64_t count);

}  // namespace sparsa::portable
