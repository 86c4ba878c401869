// Sparse x sparse products on the CPU. The shapes match, and both factors have entries.
#pragma once

#include <cstdint>

#include <sparsa/compressed.hpp>

#include "core/backend.hpp"
#include "core/native.hpp"
#include "cpu/spgemm/schedule.hpp"

namespace sparsa::cpu {

/// Also leaves the schedule, for spgemm_values.
template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                 Schedule<I>& schedule);

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  Schedule<I> schedule;
  return spgemm(backend, a, b, schedule);
}

/// The number of entries of A * B, even if I cannot hold it.
template <Index I>
std::int64_t spgemm_nnz(Backend backend, Pattern<I> a, Pattern<I> b);

/// Overwrites the values of C, whose pattern is that of A * B and whose values are not theirs.
template <Value T, Index I>
void spgemm_values(Backend backend, const Schedule<I>& schedule, CsrView<const T, I> a,
                   CsrView<const T, I> b, CsrView<T, I> c);

}  // namespace sparsa::cpu
