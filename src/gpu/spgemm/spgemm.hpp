// Sparse x sparse products on the GPU. The shapes match, and both operands have entries.
#pragma once

#include <cstddef>
#include <memory>

#include <sparsa/compressed.hpp>

#include "core/backend.hpp"

namespace sparsa::gpu {

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b);

/// The pattern of A * B. Its values mean nothing.
template <Index I>
Csr<float, I> spgemm_pattern(Backend backend, CsrView<const float, I> a, CsrView<const float, I> b);

/// The number of entries in each row of A * B, and a zero after them.
template <Value T, Index I>
Buffer<I> spgemm_lengths(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b);

namespace product {
template <Index I>
struct Schedule;
}

/// What the GPU keeps of a product, besides its pattern, to compute its values again. It holds for
/// one pair of patterns and one size of value.
template <Index I>
struct SpgemmPlan {
  std::shared_ptr<const product::Schedule<I>> schedule;
  std::size_t bytes = 0;
};

/// A * B, whose analysis is left in `plan`.
template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                 SpgemmPlan<I>& plan);

/// Overwrites the values of C, which has the pattern of A * B and overlaps neither. They get the
/// bits that `spgemm` would give them.
template <Value T, Index I>
void spgemm_values(Backend backend, const SpgemmPlan<I>& plan, CsrView<const T, I> a,
                   CsrView<const T, I> b, CsrView<T, I> c);

}  // namespace sparsa::gpu
