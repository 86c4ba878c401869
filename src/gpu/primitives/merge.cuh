// The union or intersection of two patterns, counted and then filled. A block takes a tile of the
// merge path and a thread a few of its steps. Counting does all the searching and comparing, and
// leaves a few bits a step, so that filling only streams through the entries.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/merge_path.hpp"
#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {

inline constexpr int merge_threads = 128;
/// Odd, so that the threads' stretches start in different banks of shared memory.
inline constexpr int merge_steps_per_thread = 15;
inline constexpr int merge_tile = merge_threads * merge_steps_per_thread;

/// Bit s says what a thread's step s took. One step takes both entries of a shared position.
struct alignas(8) MergeSteps {
  std::uint16_t from_a;
  std::uint16_t from_b;
  std::uint16_t row_ends;
  std::uint16_t kept;
};

template <Index I>
struct Merge {
  Pattern<I> a;
  Pattern<I> b;
  Buffer<MergePoint<I>> points;  ///< Where each tile starts, and the last one ends.
  Buffer<std::int64_t> starts;   ///< The same among the entries of the result.
  Buffer<MergeSteps> steps;
  std::int64_t nnz = 0;
};

/// Waits for the count.
template <Index I>
Merge<I> count_merge(Backend backend, Pattern<I> a, Pattern<I> b, Kept kept);

template <Index I, class V>
struct MergeFilling {
  const I* a_indices;
  const I* b_indices;
  const MergePoint<I>* points;
  const std::int64_t* starts;
  const MergeSteps* steps;
  I* offsets;
  I* indices;
  V* values;
};

template <Index I, class V, class ValueOfEntry>
__global__ void __launch_bounds__(merge_threads)
    fill_merge_kernel(MergeFilling<I, V> job, ValueOfEntry value) {
  struct alignas(4) Source {
    std::int16_t in_a;
    std::int16_t in_b;
  };
  __shared__ Source sources[merge_tile];
  const MergePoint<I> tile = job.points[blockIdx.x];
  const auto first = static_cast<I>(job.starts[blockIdx.x]);
  const MergeSteps steps = job.steps[thread_in_grid()];

  // One scan serves four counts.
  const auto field = [](std::uint64_t counts, int k) {
    return static_cast<int>(counts >> 16 * k & 0xffff);
  };
  const auto count = [](std::uint32_t bits, int k) {
    return static_cast<std::uint64_t>(__popc(bits)) << 16 * k;
  };
  const Scan<std::uint64_t> counts = Block::scan(count(steps.from_a, 0) | count(steps.from_b, 1) |
                                                 count(steps.row_ends, 2) | count(steps.kept, 3));
  int i = field(counts.before, 0);
  int j = field(counts.before, 1);
  I* offset = job.offsets + tile.row + field(counts.before, 2);
  int k = field(counts.before, 3);
  if (thread_in_grid() == 0) *offset = 0;
#pragma unroll
  for (int s = 0; s < merge_steps_per_thread; ++s) {
    const auto in_a = static_cast<std::int16_t>((steps.from_a >> s & 1) != 0 ? i++ : -1);
    const auto in_b = static_cast<std::int16_t>((steps.from_b >> s & 1) != 0 ? j++ : -1);
    if ((steps.kept >> s & 1) != 0) sources[k++] = {in_a, in_b};
    if ((steps.row_ends >> s & 1) != 0) *++offset = first + k;
  }
  Block::sync();

  // A batch is loaded before any of it is stored, so that its loads overlap.
  constexpr int batch = 3;
  const int entries = field(counts.total, 3);
  for (int start = Block::rank(); start < entries; start += batch * merge_threads) {
    I cols[batch];
    V values[batch];
#pragma unroll
    for (int n = 0; n < batch; ++n) {
      const Source source = sources[lesser(start + n * merge_threads, entries - 1)];
      const I in_a = source.in_a >= 0 ? tile.a + source.in_a : -1;
      const I in_b = source.in_b >= 0 ? tile.b + source.in_b : -1;
      cols[n] = *(in_a >= 0 ? job.a_indices + in_a : job.b_indices + in_b);
      values[n] = value(in_a, in_b);
    }
#pragma unroll
    for (int n = 0; n < batch; ++n) {
      const int entry = start + n * merge_threads;
      if (entry >= entries) break;
      job.indices[first + entry] = cols[n];
      job.values[first + entry] = values[n];
    }
  }
}

/// Writes the result's arrays. An entry gets `value(in_a, in_b)`, with -1 where it is absent.
template <Index I, class V, class ValueOfEntry>
void fill_merge(Backend backend, const Merge<I>& merge, I* offsets, I* indices, V* values,
                ValueOfEntry value) {
  launch(backend, fill_merge_kernel<I, V, ValueOfEntry>, {merge.points.size() - 1, merge_threads},
         {merge.a.indices, merge.b.indices, merge.points.data(), merge.starts.data(),
          merge.steps.data(), offsets, indices, values},
         value);
}

}  // namespace sparsa::gpu
