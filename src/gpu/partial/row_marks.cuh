// The row of any entry in a few steps, for kernels that give each entry a thread.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {

inline constexpr int entries_between_marks = 32;

/// The row of every 32nd entry, and then the last row.
template <Index I>
struct RowMarks {
  Buffer<I> rows;
};

template <Index I>
RowMarks<I> mark_entries(Backend backend, Pattern<I> a) {
  Buffer<I> rows(ceil_div<std::int64_t>(a.nnz, entries_between_marks) + 1, backend.device);
  I* const out = rows.data();
  for_each(backend, rows.size(), [=] __device__(std::int64_t mark) {
    out[mark] = segment_of(a.offsets, I{0}, a.rows, mark * entries_between_marks);
  });
  return {std::move(rows)};
}

template <Index I>
__device__ I row_of_entry(const I* offsets, const I* marks, I k) {
  const I* const around = marks + k / entries_between_marks;
  return segment_of(offsets, around[0], around[1] + 1, k);
}

}  // namespace sparsa::gpu
