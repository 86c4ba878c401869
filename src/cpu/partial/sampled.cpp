// A dense product at the entries of a pattern: one inner product for each, in a cache line's worth
// of separate sums, which the compiler keeps in vectors.

#include "core/instantiate.hpp"
#include "cpu/partial/partial.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

/// Also asks for the same stretch of `soon`.
template <class V>
V inner_product(const V* x, const V* y, const V* soon, std::int64_t depth) {
  constexpr int lanes = 64 / sizeof(V);
  V sums[lanes] = {};
  std::int64_t d = 0;
  for (; d + lanes <= depth; d += lanes) {
    __builtin_prefetch(soon + d);
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane) sums[lane] += x[d + lane] * y[d + lane];
  }
  V sum{};
  for (const V part : sums) sum += part;
  for (; d < depth; ++d) sum += x[d] * y[d];
  return sum;
}

}  // namespace

template <class V, Index I>
void sample_entries(Backend, const Sampling<V, I>& job, const detail::PatternAnalysis*) {
  constexpr I distance = 4;
  const Pattern<I> a = job.pattern;
  const auto column = [&](I k) { return job.y + a.indices[k] * job.y_stride; };
  const int parts = part_count(a.nnz * (job.depth / 4 + 1));
  for_each_part(a.nnz, parts, [&](int, std::int64_t first, std::int64_t last) {
    for_each_entry_in(a, first, last, [&](I row, I k) {
      const V* const soon = column(k < a.nnz - distance ? k + distance : k);
      job.store(k, inner_product(job.x + row * job.x_stride, column(k), soon, job.depth));
    });
  });
}

#define SPARSA_INSTANTIATE(T, I)                                                \
  template void sample_entries(Backend, const Sampling<Native<Backend, T>, I>&, \
                               const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
