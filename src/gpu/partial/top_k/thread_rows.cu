// The k largest entries of short rows of A * B: a thread merges the rows of B, and keeps a list.

#include "core/instantiate.hpp"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu::top_k {
namespace {

constexpr int merge_threads = 128;

/// One thread's k best of entries that come in the order of their columns.
template <class V, Index I>
class ShortList {
 public:
  __device__ ShortList(int k, PartOf<V> threshold) : k_(k), cutoff_(threshold) {}

  __device__ void offer(I col, V value) {
    const bool is_full = count_ == k_;
    if (is_full ? score_of(value) <= cutoff_ : score_of(value) < cutoff_) return;
    const int at = is_full ? worst_ : count_++;
    cols_[at] = col;
    values_[at] = value;
    if (count_ < k_) return;
    worst_ = 0;
    cutoff_ = score_of(values_[0]);
    for (int i = 1; i < k_; ++i) {
      const auto score = score_of(values_[i]);
      if (score > cutoff_ || (score == cutoff_ && cols_[i] < cols_[worst_])) continue;
      worst_ = i;
      cutoff_ = score;
    }
  }

  __device__ void write(I* indices, V* values, int room) const {
    for (int i = 0; i < count_; ++i) {
      int at = count_ < k_ ? i : 0;
      for (int j = 0; count_ == k_ && j < count_; ++j) at += cols_[j] < cols_[i];
      indices[at] = cols_[i];
      values[at] = values_[i];
    }
    for (int i = count_; i < room; ++i) values[i] = vacant<V>();
  }

 private:
  int k_;
  PartOf<V> cutoff_;
  int count_ = 0;
  int worst_ = 0;
  I cols_[most_merged_products];
  V values_[most_merged_products];
};

template <class V, Index I>
__global__ void __launch_bounds__(merge_threads) merge_kernel(Job<V, I> job, RowList<I> list) {
  constexpr int ways = most_merged_entries;
  if (thread_in_grid() >= list.count) return;
  const I row = list.rows[thread_in_grid()];
  const I first = job.a.offsets[row];
  const I length = job.a.length(row);
  const I none = job.b.cols;
  I next[ways];
  I end[ways];
  I head[ways];
#pragma unroll
  for (int w = 0; w < ways; ++w) {
    const I* const range = job.b.offsets + job.a.indices[first + lesser<I>(w, length - 1)];
    next[w] = range[0];
    end[w] = w < length ? range[1] : 0;
    head[w] = next[w] < end[w] ? job.b.indices[next[w]] : none;
  }
  ShortList<V, I> best(job.k, job.threshold);
  while (true) {
    I col = none;
#pragma unroll
    for (const I candidate : head) col = lesser(col, candidate);
    if (col == none) break;
    V sum{};
#pragma unroll
    for (int w = 0; w < ways; ++w) {
      if (head[w] != col) continue;
      sum += job.a.values[first + w] * job.b.values[next[w]];
      head[w] = ++next[w] < end[w] ? job.b.indices[next[w]] : none;
    }
    best.offer(col, sum);
  }
  const I at = job.offsets[row];
  best.write(job.indices + at, job.values + at, static_cast<int>(job.offsets[row + 1] - at));
}

}  // namespace

template <class V, Index I>
void merge_rows(Backend backend, const Job<V, I>& job, RowList<I> list) {
  launch(backend, merge_kernel<V, I>, {ceil_div(list.count, merge_threads), merge_threads}, job,
         list);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void merge_rows(Backend, const Job<Native<Backend, T>, I>&, RowList<I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::top_k
