// A masked product, by two methods that both add in the order of A's entries.
//
// Pull: a thread owns an entry of the mask, and looks for its column in each row of B that A's row
// refers to. Neighbouring threads search the same rows, and nothing is shared. That costs the
// product of the two rows' lengths, so it is for short rows and for regular matrices.
//
// Push: for the other rows, a block holds a piece of the mask's row and walks the products.

#include "core/instantiate.hpp"
#include "gpu/partial/partial.hpp"
#include "gpu/partial/row_marks.cuh"
#include "gpu/partial/row_walk.cuh"

namespace sparsa::gpu {
namespace {

constexpr int threads = 256;
constexpr int piece_entries = 512;
constexpr int always_pulled = 32;

template <class V, Index I>
struct Job {
  NativeCsr<V, I> a;
  NativeCsr<V, I> b;
  Pattern<I> mask;
  const I* marks;
  V* sums;
  I longest_pulled;       ///< Among the rows of A,
  I longest_pulled_mask;  ///< and among those of the mask, unless A's is very short.
  I* pieces;              ///< The first entry of each piece to push.
  unsigned* counters;     ///< How many pieces there are, and how many have been taken.
};

template <class V, Index I>
__device__ V pull(const NativeCsr<V, I>& a, const NativeCsr<V, I>& b, I row, I col) {
  V sum{};
  bool found = false;
  I along = 0;
  for (I e = a.offsets[row], end = a.offsets[row + 1]; e < end; ++e) {
    const I first = b.offsets[a.indices[e]];
    const I last = b.offsets[a.indices[e] + 1];
    // In a mesh, the column is often as far along as it was in the row before.
    I at = first + lesser(along, last - first);
    I there = at < last ? b.indices[at] : b.cols;
    const I before = at > first ? b.indices[at - 1] : -1;
    if (there < col || before >= col) {
      at = lower_bound(b.indices, there < col ? at + 1 : first, there < col ? last : at - 1, col);
      there = at < last ? b.indices[at] : b.cols;
    }
    along = at - first;
    if (there != col) continue;
    sum += a.values[e] * b.values[at];
    found = true;
  }
  return found ? sum : vacant<V>();
}

/// Also lists the pieces to push.
template <class V, Index I>
__global__ void __launch_bounds__(threads) pull_kernel(Job<V, I> job) {
  if (thread_in_grid() >= job.mask.nnz) return;
  const auto k = static_cast<I>(thread_in_grid());
  const I row = row_of_entry(job.mask.offsets, job.marks, k);
  const I length = job.a.length(row);
  if (length <= always_pulled ||
      (length <= job.longest_pulled && job.mask.length(row) <= job.longest_pulled_mask)) {
    job.sums[k] = pull(job.a, job.b, row, job.mask.indices[k]);
  } else if ((k - job.mask.offsets[row]) % piece_entries == 0) {
    job.pieces[atomicAdd(job.counters, 1U)] = k;
  }
}

template <class V, Index I>
__global__ void __launch_bounds__(threads) push_kernel(Job<V, I> job) {
  __shared__ I cols[piece_entries];
  __shared__ V sums[piece_entries];
  __shared__ unsigned taken;
  while (true) {
    if (Block::rank() == 0) taken = atomicAdd(job.counters + 1, 1U);
    Block::sync();
    if (taken >= job.counters[0]) return;
    const I first = job.pieces[taken];
    const I row = row_of_entry(job.mask.offsets, job.marks, first);
    const auto count =
        static_cast<int>(lesser<I>(job.mask.offsets[row + 1] - first, piece_entries));
    for (int m = Block::rank(); m < count; m += threads) {
      cols[m] = job.mask.indices[first + m];
      sums[m] = vacant<V>();
    }
    RowWalk<V, I>(job.a, job.b, row, dynamic_shared_memory())
        .add(job.mask.indices[first], job.mask.indices[first + count - 1] + 1, sums, [&](I col) {
          int m = 0;
          for (int left = count; left > 1; left -= left / 2) {
            if (cols[m + left / 2] <= col) m += left / 2;
          }
          return cols[m] == col ? m : -1;
        });
    for (int m = Block::rank(); m < count; m += threads) job.sums[first + m] = sums[m];
  }
}

}  // namespace

template <Value T, Index I>
Buffer<T> masked_sums(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                      Pattern<I> mask) {
  using V = Native<Backend, T>;
  const auto few_times_the_mean = [&](CsrView<const T, I> m) {
    if (b.nnz() > most_walked_entries) return static_cast<I>(greater(a.cols(), b.cols()));
    return static_cast<I>(lesser<std::int64_t>(6 * ceil_div(m.nnz(), m.rows()), 1024));
  };
  const RowMarks<I> marks = mark_entries(backend, mask);
  Buffer<T> sums(mask.nnz, backend.device);
  Buffer<I> pieces(lesser(a.rows(), a.nnz() / always_pulled) + mask.nnz / piece_entries,
                   backend.device);
  auto counters = Buffer<unsigned>::zeros(2, backend.device);
  const Job<V, I> job{native(backend, a),
                      native(backend, b),
                      mask,
                      marks.rows.data(),
                      native(backend, sums.data()),
                      few_times_the_mean(a),
                      few_times_the_mean(b),
                      pieces.data(),
                      counters.data()};
  launch(backend, pull_kernel<V, I>, {ceil_div(mask.nnz, threads), threads}, job);
  const int resident_blocks = 6 * properties(backend.device.id()).multiprocessors;
  launch(backend, push_kernel<V, I>,
         {lesser(pieces.size(), resident_blocks), threads,
          std::size_t{threads} * RowWalk<V, I>::bytes_per_thread},
         job);
  return sums;
}

#define SPARSA_INSTANTIATE(T, I) \
  template Buffer<T> masked_sums(Backend, CsrView<const T, I>, CsrView<const T, I>, Pattern<I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
