// A dense product at the entries of a pattern. Eight lanes share eight neighbouring entries,
// however those fall into rows. They read the eight columns of Y side by side, 128 bytes of each at
// a time, and a row of X only where the row changes. Seven exchanges then leave each lane one whole
// sum.

#include <sparsa/pattern_analysis.hpp>

#include "core/instantiate.hpp"
#include "gpu/multiply/pack.cuh"
#include "gpu/partial/partial.hpp"
#include "gpu/partial/row_marks.cuh"

namespace sparsa::gpu {
namespace {

constexpr int threads = 256;
constexpr int lanes = 8;

/// Gives lane r of each eight the total of their `sums[r]`.
template <class V>
__device__ V total_for_own_lane(V (&sums)[lanes]) {
#pragma unroll
  for (int half = lanes / 2; half > 0; half /= 2) {
    const bool is_upper = (FullTeam::rank() & half) != 0;
#pragma unroll
    for (int e = 0; e < half; ++e) {
      const V given = is_upper ? sums[e] : sums[e + half];
      sums[e] = (is_upper ? sums[e + half] : sums[e]) + FullTeam::shuffle_xor(given, half);
    }
  }
  return sums[0];
}

template <class V, Index I, int Width>
__global__ void __launch_bounds__(threads) sample_kernel(Sampling<V, I> job, const I* marks) {
  using Part = Pack<V, Width>;
  const Pattern<I> a = job.pattern;
  const auto k = static_cast<I>(lesser<std::int64_t>(thread_in_grid(), a.nnz - 1));
  const I own_row = row_of_entry(a.offsets, marks, k);
  const I own_col = a.indices[k];
  I rows[lanes];
  I cols[lanes];
#pragma unroll
  for (int e = 0; e < lanes; ++e) {
    rows[e] = FullTeam::shuffle(own_row, e, lanes);
    cols[e] = FullTeam::shuffle(own_col, e, lanes);
  }

  V sums[lanes] = {};
#pragma unroll 1
  for (std::int64_t d = FullTeam::rank() % lanes * Width; d < job.depth; d += lanes * Width) {
    Part y[lanes];
#pragma unroll
    for (int e = 0; e < lanes; ++e) {
      y[e] = *reinterpret_cast<const Part*>(job.y + cols[e] * job.y_stride + d);
    }
    Part x{};
#pragma unroll
    for (int e = 0; e < lanes; ++e) {
      if (e == 0 || rows[e] != rows[e - 1]) {
        x = *reinterpret_cast<const Part*>(job.x + rows[e] * job.x_stride + d);
      }
#pragma unroll
      for (int w = 0; w < Width; ++w) sums[e] += x.at[w] * y[e].at[w];
    }
  }
  const V sum = total_for_own_lane(sums);
  if (thread_in_grid() < a.nnz) job.store(k, sum);
}

}  // namespace

template <class V, Index I>
void sample_entries(Backend backend, const Sampling<V, I>& job,
                    const detail::PatternAnalysis* analysis) {
  constexpr int width = widest_load / sizeof(V);
  const auto marks = detail::analyse<RowMarks<I>>(
      analysis, backend.device, [&](Device home) { return mark_entries({home}, job.pattern); });
  const auto address = [](const V* data) { return reinterpret_cast<std::uintptr_t>(data); };
  const bool is_aligned = (address(job.x) | address(job.y)) % widest_load == 0 &&
                          (job.x_stride | job.y_stride | job.depth) % width == 0;
  launch(backend, is_aligned ? sample_kernel<V, I, width> : sample_kernel<V, I, 1>,
         {ceil_div(job.pattern.nnz, threads), threads}, job, marks->rows.data());
}

#define SPARSA_INSTANTIATE(T, I)                                                \
  template void sample_entries(Backend, const Sampling<Native<Backend, T>, I>&, \
                               const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
