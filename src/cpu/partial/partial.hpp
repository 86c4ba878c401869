// Parts of products on the CPU. The shapes match, and the sparse operands have entries.
#pragma once

#include <sparsa/compressed.hpp>

#include "core/backend.hpp"
#include "core/partial.hpp"

namespace sparsa::cpu {

/// The sum at each entry of the mask; vacant where A * B has no entry.
template <Value T, Index I>
Buffer<T> masked_sums(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                      Pattern<I> mask);

template <Value T, Index I>
Csr<T, I> largest_entries(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, I k,
                          Real<T> threshold);

template <class V, Index I>
void sample_entries(Backend backend, const Sampling<V, I>& job, const detail::PatternAnalysis*);

}  // namespace sparsa::cpu
