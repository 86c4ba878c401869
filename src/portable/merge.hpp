// A matrix from the merge of two patterns, on the back end of the present pass.
#pragma once

#include <utility>

#include <sparsa/compressed.hpp>

#include "portable/target.hpp"

#ifdef SPARSA_GPU_PASS
#include "gpu/primitives/merge.cuh"
#else
#include "cpu/merge.hpp"
#endif

namespace sparsa::portable {

/// The patterns have one shape, with at least one row. An entry of the result gets
/// `value(in_a, in_b)`, from its positions in them, with -1 where it is absent.
template <Value T, class Backend, Index I, class ValueOfEntry>
Csr<T, I> merged(Backend backend, Pattern<I> a, Pattern<I> b, Kept kept, ValueOfEntry value) {
  const auto merge = count_merge(backend, a, b, kept);
  detail::check_sizes<I>(a.rows, a.cols, merge.nnz);
  Buffer<I> offsets(std::int64_t{a.rows} + 1, backend.device);
  Buffer<I> indices(merge.nnz, backend.device);
  Buffer<T> values(merge.nnz, backend.device);
  fill_merge(backend, merge, offsets.data(), indices.data(), native(backend, values.data()), value);
  return {unchecked, a.rows, a.cols, std::move(offsets), std::move(indices), std::move(values)};
}

}  // namespace sparsa::portable
