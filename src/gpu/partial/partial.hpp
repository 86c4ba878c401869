// Parts of products on the GPU. The shapes match, and the sparse operands have entries.
#pragma once

#include <cstdint>
#include <optional>

#include <sparsa/compressed.hpp>

#include "core/backend.hpp"
#include "core/partial.hpp"

namespace sparsa::gpu {

/// The kernels that walk the rows of B count in 32 bits.
inline constexpr std::int64_t most_walked_entries = UINT32_MAX - (1 << 20);

/// The sum at each entry of the mask; vacant where A * B has no entry.
template <Value T, Index I>
Buffer<T> masked_sums(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                      Pattern<I> mask);

/// Nothing if k or the sizes are beyond the kernels.
template <Value T, Index I>
std::optional<Csr<T, I>> top_k_by_rows(Backend backend, CsrView<const T, I> a,
                                       CsrView<const T, I> b, I k, Real<T> threshold);

/// A null list stands for 0, 1, 2, ...
template <Index I>
struct RowList {
  const I* rows;
  std::int64_t count;
};

/// In each listed row, makes all values vacant but the k largest that reach the threshold.
template <Value T, Index I>
void vacate_all_but_best(Backend backend, const I* offsets, RowList<I> list, I k, Real<T> threshold,
                         T* values);

template <class V, Index I>
void sample_entries(Backend backend, const Sampling<V, I>& job,
                    const detail::PatternAnalysis* analysis);

}  // namespace sparsa::gpu
