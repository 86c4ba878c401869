// The k largest entries of short rows of A * B: a thread merges the rows of B, and keeps a list.

#include "core/instantiate.hpp"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu::top_k {
namespace {

constexpr int merge_threads = 64;

/// Every `pitch`th element is one thread's. The odd one out spreads a row over the banks.
constexpr int pitch = merge_threads + 1;

/// One thread's k best of entries that come in the order of their columns.
template <class V>
class ThreadList {
 public:
  SPARSA_HOST_DEVICE static int capacity(int k) { return lesser(k, most_merged_kept); }
  static std::size_t bytes(int k) {
    return capacity(k) * pitch * (sizeof(V) + sizeof(std::uint32_t));
  }

  __device__ ThreadList(int k, PartOf<V> threshold)
      : k_(k),
        cutoff_(threshold),
        values_(reinterpret_cast<V*>(dynamic_shared_memory()) + Block::rank()),
        cols_(reinterpret_cast<std::uint32_t*>(values_ - Block::rank() + capacity(k) * pitch) +
              Block::rank()) {}

  __device__ void offer(std::uint32_t col, V value) {
    const bool is_full = count_ == k_;
    if (is_full ? score_of(value) <= cutoff_ : score_of(value) < cutoff_) return;
    const int at = is_full ? worst_ : count_++;
    cols_[at * pitch] = col;
    values_[at * pitch] = value;
    if (count_ < k_) return;
    worst_ = at;
    Standing<PartOf<V>, std::uint32_t> lowest{score_of(value), col};
#pragma unroll 2
    for (int i = 0; i < k_; ++i) {
      const decltype(lowest) place{score_of(values_[i * pitch]), cols_[i * pitch]};
      if (!lowest.beats(place)) continue;
      worst_ = i;
      lowest = place;
    }
    cutoff_ = lowest.score;
  }

  /// By the whole team, a few lanes to a list, so that neighbouring lanes store neighbouring
  /// entries. Each list goes in the order of its columns, and the rest of its room is left vacant.
  template <Index I>
  __device__ void write(I* indices, V* values, I first, int room) const {
    constexpr int width = 4;
    const int rank = FullTeam::rank();
    FullTeam::sync();
    for (int owner = rank / width; owner < FullTeam::size(); owner += FullTeam::size() / width) {
      const I at = FullTeam::shuffle(first, owner);
      const int count = FullTeam::shuffle(count_, owner);
      const int places = FullTeam::shuffle(room, owner);
      const std::uint32_t* const cols = cols_ + (owner - rank);
      for (int i = rank % width; i < places; i += width) {
        int place = i;
        if (i < count && count == k_) {
          place = 0;
          for (int j = 0; j < count; ++j) place += cols[j * pitch] < cols[i * pitch];
        }
        if (i < count) indices[at + place] = static_cast<I>(cols[i * pitch]);
        values[at + place] = i < count ? values_[i * pitch + (owner - rank)] : vacant<V>();
      }
    }
  }

 private:
  int k_;
  PartOf<V> cutoff_;
  V* values_;
  std::uint32_t* cols_;
  int count_ = 0;
  int worst_ = 0;
};

template <class V, Index I>
__global__ void __launch_bounds__(merge_threads) merge_kernel(Job<V, I> job, RowList<I> list) {
  constexpr int ways = most_merged_entries;
  const bool has_row = thread_in_grid() < list.count;
  const I row = list.rows[has_row ? thread_in_grid() : 0];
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
    end[w] = has_row && w < length ? range[1] : 0;
    head[w] = next[w] < end[w] ? job.b.indices[next[w]] : none;
  }
  ThreadList<V> best(job.k, job.threshold);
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
    best.offer(static_cast<std::uint32_t>(col), sum);
  }
  const I at = job.offsets[row];
  best.write(job.indices, job.values, at,
             has_row ? static_cast<int>(job.offsets[row + 1] - at) : 0);
}

}  // namespace

template <class V, Index I>
void merge_rows(Backend backend, const Job<V, I>& job, RowList<I> list) {
  launch(backend, merge_kernel<V, I>,
         {ceil_div(list.count, merge_threads), merge_threads, ThreadList<V>::bytes(job.k)}, job,
         list);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void merge_rows(Backend, const Job<Native<Backend, T>, I>&, RowList<I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::top_k
