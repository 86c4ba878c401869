// A dense product at the entries of a pattern. A block takes a long run of entries, however those
// fall into rows, so that neighbouring rows find their columns of Y in its cache. Four or eight
// lanes share four entries: they read the four columns side by side, and a row of X only where it
// changes.

#include <sparsa/pattern_analysis.hpp>

#include "core/instantiate.hpp"
#include "gpu/multiply/pack.cuh"
#include "gpu/partial/partial.hpp"
#include "gpu/partial/row_marks.cuh"

namespace sparsa::gpu {
namespace {

constexpr int threads = 512;
constexpr int together = 4;
constexpr int longest_run = 2048;

template <Index I>
struct alignas(2 * sizeof(I)) Position {
  I row;
  I col;
};

/// Gives lane r of each `lanes` the total of their `sums[r % 4]`.
template <class V>
__device__ V total_for_own_lane(V (&sums)[together], int lanes) {
#pragma unroll
  for (int half = together / 2; half > 0; half /= 2) {
    const bool is_upper = (FullTeam::rank() & half) != 0;
#pragma unroll
    for (int e = 0; e < half; ++e) {
      const V given = is_upper ? sums[e] : sums[e + half];
      sums[e] = (is_upper ? sums[e + half] : sums[e]) + FullTeam::shuffle_xor(given, half);
    }
  }
  return lanes > together ? sums[0] + FullTeam::shuffle_xor(sums[0], together) : sums[0];
}

/// Adds one lane's part of the inner products at `at[0]` to `at[3]`.
template <int Width, class V, Index I>
__device__ void add_parts(const Sampling<V, I>& job, const Position<I>* at, int lanes,
                          V (&sums)[together]) {
  using Part = Pack<V, Width>;
  Position<I> entry[together];
  unrolled<together>([&](int e) { entry[e] = at[e]; });
  const std::int64_t first = (FullTeam::rank() & (lanes - 1)) * Width;
  const auto of_x = [&](int e, std::int64_t d) {
    return *reinterpret_cast<const Part*>(job.x + entry[e].row * job.x_stride + d);
  };
#pragma unroll 1
  for (std::int64_t d = first; d < job.depth; d += lanes * Width) {
    Part y[together];
    unrolled<together>([&](int e) {
      y[e] = *reinterpret_cast<const Part*>(job.y + entry[e].col * job.y_stride + d);
    });
    const auto add = [&](int e, const Part& x) {
      unrolled<Width>([&](int w) { sums[e] += x.at[w] * y[e].at[w]; });
    };
    const Part top = of_x(0, d);
    if (entry[0].row == entry[together - 1].row) {
      unrolled<together>([&](int e) { add(e, top); });
    } else {
      unrolled<together>([&](int e) { add(e, e == 0 ? top : of_x(e, d)); });
    }
  }
}

/// `run` is a multiple of the threads.
template <class V, Index I, int Width>
__global__ void __launch_bounds__(threads, 2)
    sample_kernel(Sampling<V, I> job, const I* marks, int run, int lane_bits) {
  auto* const positions = reinterpret_cast<Position<I>*>(dynamic_shared_memory());
  const Pattern<I> a = job.pattern;
  const std::int64_t first = index_in_grid<Block>() * run;
  for (int i = Block::rank(); i < run; i += threads) {
    const auto k = static_cast<I>(lesser<std::int64_t>(first + i, a.nnz - 1));
    const I col = a.indices[k];
    positions[i] = {row_of_entry(a.offsets, marks, k), col};
  }
  Block::sync();
  const int lanes = 1 << lane_bits;
  const int lane = Block::rank() & (lanes - 1);
  for (int i = (Block::rank() >> lane_bits) * together; i < run;
       i += (threads >> lane_bits) * together) {
    V sums[together] = {};
    add_parts<Width>(job, positions + i, lanes, sums);
    const V sum = total_for_own_lane(sums, lanes);
    if (lane < together && first + i + lane < a.nnz) job.store(first + i + lane, sum);
  }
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
  const int lane_bits = job.depth > 4 * (is_aligned ? width : 1) ? 3 : 2;
  const int enough_blocks = 8 * properties(backend.device.id()).multiprocessors;
  int run = longest_run;
  while (run > threads && job.pattern.nnz / run < enough_blocks) run /= 2;
  launch(backend, is_aligned ? sample_kernel<V, I, width> : sample_kernel<V, I, 1>,
         {ceil_div(job.pattern.nnz, run), threads, run * sizeof(Position<I>)}, job,
         marks->rows.data(), run, lane_bits);
}

#define SPARSA_INSTANTIATE(T, I)                                                \
  template void sample_entries(Backend, const Sampling<Native<Backend, T>, I>&, \
                               const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
