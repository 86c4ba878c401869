// A thread block sums one window of a row of C in shared memory, and writes it once. It lists the
// products of two blocks that fall there, its terms, with one search for each. Neighbouring threads
// then take neighbouring columns of B's blocks, which lie one after another, and each forms a strip
// of a column of its term in registers. Terms of one block of A never meet, so the blocks of A take
// turns to add theirs: no atomics, and a fixed order.
//
// Block shapes and layouts are run-time values. Only the height of a strip is compiled in.

#include "gpu/block_product/block_product.hpp"

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/primitives/reduce.cuh"
#include "gpu/runtime/algorithms.hpp"

namespace sparsa::gpu {
namespace {

constexpr int most_threads = 256;
constexpr int most_window_blocks = 1024;
/// A single block of C that is larger is summed where it will stay.
constexpr std::int64_t most_window_bytes = 32 << 10;

template <Index I>
struct Term {
  I a;  ///< Where the two blocks are stored.
  I b;
  std::uint16_t slot;  ///< In the window.
  std::uint16_t turn;
};

template <class V, Index I>
struct Shared {
  V* sums;
  Term<I>* terms;
  I* cols;      ///< Of the window.
  I* b_first;   ///< For each block of A at hand, the first block of B that falls in the window ...
  int* starts;  ///< ... and the number of terms before it.

  static std::size_t bytes(int sum_bytes, int width, int threads) {
    return sum_bytes + width * sizeof(I) + threads * (sizeof(Term<I>) + sizeof(I) + sizeof(int));
  }

  __device__ Shared(int sum_bytes, int width)
      : sums(reinterpret_cast<V*>(dynamic_shared_memory())),
        terms(reinterpret_cast<Term<I>*>(dynamic_shared_memory() + sum_bytes)),
        cols(reinterpret_cast<I*>(terms + Block::size())),
        b_first(cols + width),
        starts(reinterpret_cast<int*>(b_first + Block::size())) {}
};

/// How a launch shares out its work.
template <Index I>
struct Division {
  const Window<I>* later;
  std::int64_t later_count;
  int width;
  int sum_bytes;  ///< Zero if the sums are not in shared memory.
  int strips;     ///< Of one term.
  int threads_per_term;
  int terms_per_pass;
};

template <class V, int Height>
struct Strip {
  V sums[Height];
};

/// Rows `top` and below of column `col` of a term. Rows past the block's last repeat that one.
template <int Height, class V, Index I>
__device__ Strip<V, Height> form_strip(const BlockProduct<V, I>& job, Term<I> term, int top,
                                       int col) {
  const BlockShape left = job.a.shape;
  const BlockShape right = job.b.shape;
  const V* const a = job.a.values + term.a * left.size();
  const V* const b = job.b.values + term.b * right.size();
  Strip<V, Height> strip{};
#pragma unroll 1
  for (int first = 0; first < left.cols; first += Height) {
    // A square of A and its column of B are loaded without a branch, so that the loads overlap.
    V x[Height][Height];
    V y[Height];
#pragma unroll
    for (int k = 0; k < Height; ++k) {
      const int inner = lesser(first + k, left.cols - 1);
      y[k] = job.b.meaning(b[inner * right.row_stride() + col * right.col_stride()]);
#pragma unroll
      for (int i = 0; i < Height; ++i) {
        x[k][i] = job.a.meaning(
            a[lesser(top + i, left.rows - 1) * left.row_stride() + inner * left.col_stride()]);
      }
    }
#pragma unroll
    for (int k = 0; k < Height; ++k) {
#pragma unroll
      for (int i = 0; i < Height; ++i) {
        const V sum = strip.sums[i] + x[k][i] * y[k];
        strip.sums[i] = first + k < left.cols ? sum : strip.sums[i];
      }
    }
  }
  return strip;
}

/// Ends with a barrier.
template <int Height, class V, Index I>
__device__ void add_terms(const BlockProduct<V, I>& job, const Division<I>& division,
                          const Term<I>* terms, int count, V* sums) {
  const int rows = job.a.shape.rows;
  const int cols = job.b.shape.cols;
  const int term_in_pass = Block::rank() / division.threads_per_term;
  for (int done = 0; done < division.strips; done += division.threads_per_term) {
    const int number = done + Block::rank() % division.threads_per_term;
    const int top = number / cols * Height;
    const int col = number % cols;
    for (int first = 0; first < count; first += division.terms_per_pass) {
      const int last = lesser(first + division.terms_per_pass, count) - 1;
      const bool active = first + term_in_pass <= last && number < division.strips;
      const Term<I> term = terms[lesser(first + term_in_pass, last)];
      const int last_turn = terms[last].turn;
      const Strip<V, Height> strip = form_strip<Height>(job, term, top, col);
      V* const place = sums + (term.slot * rows + top) * cols + col;
      for (int turn = terms[first].turn; turn <= last_turn; ++turn) {
        if (active && turn == term.turn) {
          V before[Height];
#pragma unroll
          for (int i = 0; i < Height; ++i) before[i] = top + i < rows ? place[i * cols] : V{0};
#pragma unroll
          for (int i = 0; i < Height; ++i) {
            if (top + i < rows) place[i * cols] = before[i] + strip.sums[i];
          }
        }
        Block::sync();
      }
    }
  }
}

/// Leaves a thread enough registers to have all the loads of a square under way at once.
template <int Height, class V>
constexpr int resident_blocks = Height * Height * sizeof(V) <= 72    ? 4
                                : Height * Height * sizeof(V) <= 128 ? 3
                                                                     : 2;

template <int Height, class V, Index I>
__global__ void __launch_bounds__(most_threads, (resident_blocks<Height, V>))
    block_product_kernel(BlockProduct<V, I> job, Division<I> division) {
  const auto& [a, b, c, values] = job;
  // The windows of long rows start first.
  const std::int64_t row = index_in_grid<Block>() - division.later_count;
  const Window<I> window =
      row < 0 ? division.later[blockIdx.x] : Window<I>{static_cast<I>(row), c.offsets[row]};
  const auto width =
      static_cast<int>(lesser<I>(c.offsets[window.row + 1] - window.first, division.width));
  if (width == 0) return;

  const Shared<V, I> shared(division.sum_bytes, division.width);
  const int rank = Block::rank();
  const int size = a.shape.rows * b.shape.cols;
  V* const result = values + std::int64_t{window.first} * size;
  V* const sums = division.sum_bytes > 0 ? shared.sums : result;
  const I* const cols = c.indices + window.first;
  for (int k = rank; k < width; k += Block::size()) shared.cols[k] = cols[k];
  for (int k = rank; k < width * size; k += Block::size()) sums[k] = V{0};

  const bool whole_row = width == c.length(window.row);
  const int batch = Block::size() / division.terms_per_pass * division.terms_per_pass;
  const I row_end = a.offsets[window.row + 1];
  for (I first = a.offsets[window.row]; first < row_end;) {
    const auto at_hand = static_cast<int>(lesser<I>(row_end - first, Block::size()));
    I from = 0;
    I to = 0;
    if (rank < at_hand) {
      from = b.offsets[a.indices[first + rank]];
      to = b.offsets[a.indices[first + rank] + 1];
      if (!whole_row) {
        from = lower_bound(b.indices, from, to, cols[0]);
        to = lower_bound(b.indices, from, to, cols[width - 1] + 1);
      }
    }
    const Scan<int> terms = Block::scan(static_cast<int>(to - from));
    shared.b_first[rank] = from;
    shared.starts[rank] = terms.before;
    Block::sync();

    for (int done = 0; done < terms.total; done += batch) {
      const int count = lesser(terms.total - done, batch);
      if (rank < count) {
        const int turn = segment_of(shared.starts, 0, at_hand, done + rank);
        const I in_b = shared.b_first[turn] + (done + rank - shared.starts[turn]);
        shared.terms[rank] = {
            static_cast<I>(a.stored_at(first + turn)), static_cast<I>(b.stored_at(in_b)),
            static_cast<std::uint16_t>(lower_bound(shared.cols, 0, width - 1, b.indices[in_b])),
            static_cast<std::uint16_t>(turn)};
      }
      Block::sync();
      add_terms<Height>(job, division, shared.terms, count, sums);
    }
    first += at_hand;
  }
  if (division.sum_bytes == 0) return;
  for (int k = rank; k < width * size; k += Block::size()) result[k] = shared.sums[k];
}

/// The height that wastes the fewest rows, or else the larger.
int strip_height(int rows) {
  if (rows <= 2) return 2;
  return round_up(rows, 3) < round_up(rows, 4) ? 3 : 4;
}

}  // namespace

template <Index I>
Windows<I> cut_into_windows(Backend backend, Pattern<I> c, std::int64_t block_bytes) {
  const I longest = reduce(backend, c.rows, I{0}, Max{}, [=] __device__(std::int64_t row) {
    return c.length(static_cast<I>(row));
  });
  // A few long rows must not cost the others their occupancy, which small windows do not affect.
  constexpr std::int64_t small_window_bytes = 6 << 10;
  const std::int64_t wanted =
      greater(2 * ceil_div<std::int64_t>(c.nnz, c.rows), small_window_bytes / block_bytes);
  const std::int64_t fitting = lesser(most_window_bytes / block_bytes, most_window_blocks);
  const auto width =
      static_cast<int>(greater(lesser(lesser(wanted, fitting), longest), std::int64_t{1}));
  if (longest == width) return {width, {}};

  Buffer<I> later_before(std::int64_t{c.rows} + 1, backend.device);
  I* const before = later_before.data();
  for_each(backend, later_before.size(), [=] __device__(std::int64_t row) {
    before[row] = row < c.rows ? greater<I>(c.length(static_cast<I>(row)) - 1, 0) / width : 0;
  });
  exclusive_scan(backend, before, later_before.size());
  Buffer<Window<I>> later(fetch(before + c.rows, backend.device), backend.device);
  Window<I>* const windows = later.data();
  for_each(backend, later.size(), [=] __device__(std::int64_t k) {
    const I row = segment_of(before, I{0}, c.rows, k);
    windows[k] = {row, static_cast<I>(c.offsets[row] + (k - before[row] + 1) * width)};
  });
  return {width, std::move(later)};
}

template <Value T, Index I>
void multiply_blocks(Backend backend, const Windows<I>& windows, const BlockProduct<T, I>& job) {
  using V = Native<Backend, T>;
  const int rows = job.a.shape.rows;
  const int cols = job.b.shape.cols;
  const int height = strip_height(rows);
  const int strips = ceil_div(rows, height) * cols;
  const std::int64_t window_bytes =
      round_up(std::int64_t{windows.width} * rows * cols * std::int64_t{sizeof(V)}, 16);
  const int sum_bytes = window_bytes <= most_window_bytes ? static_cast<int>(window_bytes) : 0;

  // Few threads mean few turns in a pass. There have to be enough to keep a multiprocessor busy
  // with as many windows as it holds, and to leave few of them over in a pass.
  constexpr int bytes_per_thread = 160;
  const std::int64_t tasks = job.c.rows + windows.later.size();
  const bool few_tasks = tasks < 4 * std::int64_t{properties(backend.device.id()).multiprocessors};
  const std::int64_t wanted =
      few_tasks ? most_threads : greater(window_bytes / bytes_per_thread, std::int64_t{4} * strips);
  const auto threads = static_cast<int>(lesser(round_up(wanted, max_team_size), most_threads));
  const int threads_per_term = lesser(strips, threads);

  const auto kernel = height == 2   ? block_product_kernel<2, V, I>
                      : height == 3 ? block_product_kernel<3, V, I>
                                    : block_product_kernel<4, V, I>;
  launch(backend, kernel, {tasks, threads, Shared<V, I>::bytes(sum_bytes, windows.width, threads)},
         native(backend, job),
         {windows.later.data(), windows.later.size(), windows.width, sum_bytes, strips,
          threads_per_term, threads / threads_per_term});
}

#define SPARSA_INSTANTIATE_WINDOWS(I) \
  template Windows<I> cut_into_windows(Backend, Pattern<I>, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_WINDOWS)

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_blocks(Backend, const Windows<I>&, const BlockProduct<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
