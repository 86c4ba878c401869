// A thread block sums one window of a row of C in shared memory, and writes it once. It lists the
// products of two blocks that fall there, its terms, with one search for each. Neighbouring threads
// then take neighbouring columns of B's blocks, which lie one after another, and each forms a strip
// of a column of its term in registers. Terms of one block of A never meet, so the blocks of A take
// turns to add theirs: no atomics, and a fixed order.
//
// The shapes of finite elements and of their multigrid levels have kernels of their own. For others
// only the height of a strip is compiled in.

#include "gpu/block_product/block_product.hpp"

#include "core/instantiate.hpp"
#include "gpu/block_product/windows.cuh"
#include "gpu/primitives/pack.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

constexpr int most_threads = 256;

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
  WindowsView<I> windows;
  int sum_bytes;  ///< Zero if the sums are not in shared memory.
  int strips;     ///< Of one term.
  int threads_per_term;
  int terms_per_pass;
};

/// What is compiled in: the size of a strip and, unless they are zero, the sides of the blocks,
/// which are then row-major, stored by rows, and read in packs.
template <int Height, int Width = 1, int Rows = 0, int Inner = 0, int Cols = 0>
struct Form {
  static constexpr int height = Height;
  static constexpr int width = Width;
  static constexpr int rows = Rows;
  static constexpr int inner = Inner;
  static constexpr int cols = Cols;
  static constexpr bool fixed = Rows > 0;
  /// How many columns of A are loaded at once.
  static constexpr int depth = fixed ? 2 + Inner % 2 : Height;
};

/// Leaves a thread enough registers to have all the loads of a step under way at once.
template <class F, class V>
constexpr int resident_blocks() {
  constexpr std::size_t bytes =
      (F::height * F::width + (F::height + F::width) * F::depth) * sizeof(V);
  if (F::fixed && bytes <= 96) return bytes <= 64 ? 6 : 4;
  if (bytes <= (F::fixed ? 216 : 120)) return 4;
  return bytes <= (F::fixed ? 288 : 192) ? 3 : 2;
}

template <class F, class V>
struct Strip {
  Pack<V, F::width> rows[F::height];
};

/// A strip of a term from (top, col) on. Rows past the block's last repeat that one.
template <class F, class V, Index I>
__device__ Strip<F, V> form_strip(const BlockProduct<V, I>& job, Term<I> term, int top, int col) {
  const BlockShape left = job.a.shape;
  const BlockShape right = job.b.shape;
  const V* const a = job.a.values + term.a * left.size();
  const V* const b = job.b.values + term.b * right.size() + col * right.col_stride();
  Strip<F, V> strip{};
#pragma unroll 1
  for (int first = 0; first < left.cols; first += F::depth) {
    // A part of A and its columns of B are loaded without a branch, so that the loads overlap.
    const auto inner = [&](int k) {
      return F::fixed ? first + k : lesser(first + k, left.cols - 1);
    };
    Pack<V, F::depth> x[F::height];
    Pack<V, F::width> y[F::depth];
    unrolled<F::depth>([&](int k) { y[k] = pack_at<F::width>(b + inner(k) * right.row_stride()); });
    unrolled<F::height>([&](int i) {
      if constexpr (F::fixed) {
        x[i] = pack_at<F::depth>(a + (top + i) * F::inner + first);
      } else {
        const V* const row = a + lesser(top + i, left.rows - 1) * left.row_stride();
        unrolled<F::depth>([&](int k) { x[i].at[k] = row[inner(k) * left.col_stride()]; });
      }
    });
    unrolled<F::depth>([&](int k) {
      unrolled<F::height * F::width>([&](int e) {
        V& sum = strip.rows[e / F::width].at[e % F::width];
        const V more =
            sum + job.a.meaning(x[e / F::width].at[k]) * job.b.meaning(y[k].at[e % F::width]);
        sum = F::fixed || first + k < left.cols ? more : sum;
      });
    });
  }
  return strip;
}

/// Adds the first `rows` rows of a strip to a block of C.
template <class F, class V>
__device__ void add_strip(const Strip<F, V>& strip, int rows, V* corner, int row_stride) {
  Strip<F, V> total{};
  unrolled<F::height>([&](int i) {
    if (i < rows) total.rows[i] = pack_at<F::width>(corner + i * row_stride);
  });
  unrolled<F::height>([&](int i) {
    unrolled<F::width>([&](int j) { total.rows[i].at[j] += strip.rows[i].at[j]; });
    if (i < rows) pack_at<F::width>(corner + i * row_stride) = total.rows[i];
  });
}

/// Ends with a barrier.
template <class F, class V, Index I>
__device__ void add_terms(const BlockProduct<V, I>& job, const Division<I>& division,
                          const Term<I>* terms, int count, V* sums) {
  const int rows = job.a.shape.rows;
  const int cols = job.b.shape.cols;
  const int term_in_pass = Block::rank() / division.threads_per_term;
  for (int done = 0; done < division.strips; done += division.threads_per_term) {
    const int number = done + Block::rank() % division.threads_per_term;
    const int top = F::rows == F::height ? 0 : number / (cols / F::width) * F::height;
    const int col = number % (cols / F::width) * F::width;
    for (int first = 0; first < count; first += division.terms_per_pass) {
      const int last = lesser(first + division.terms_per_pass, count) - 1;
      const bool active = first + term_in_pass <= last && number < division.strips;
      const Term<I> term = terms[lesser(first + term_in_pass, last)];
      const int last_turn = terms[last].turn;
      const Strip<F, V> strip = form_strip<F>(job, term, top, col);
      V* const place = sums + (term.slot * rows + top) * cols + col;
      for (int turn = terms[first].turn; turn <= last_turn; ++turn) {
        if (active && turn == term.turn)
          add_strip(strip, F::fixed ? F::height : rows - top, place, cols);
        Block::sync();
      }
    }
  }
}

template <class F, class V, Index I>
__global__ void __launch_bounds__(most_threads, (resident_blocks<F, V>()))
    block_product_kernel(BlockProduct<V, I> job, Division<I> division) {
  if (F::fixed) {
    job.a.shape = {F::rows, F::inner};
    job.b.shape = {F::inner, F::cols};
    job.a.order = job.b.order = nullptr;
    division.strips = division.threads_per_term = F::rows / F::height * F::cols / F::width;
  }
  const auto& [a, b, c, values] = job;
  const OpenWindow<I> window(division.windows, c, index_in_grid<Block>());
  const int width = window.width;
  if (width == 0) return;

  const Shared<V, I> shared(division.sum_bytes, division.windows.width);
  const int rank = Block::rank();
  const int size = a.shape.rows * b.shape.cols;
  V* const result = values + std::int64_t{window.first} * size;
  V* const sums = F::fixed || division.sum_bytes > 0 ? shared.sums : result;
  for (int k = rank; k < width; k += Block::size()) shared.cols[k] = window.cols[k];
  for (int k = rank; k < width * size; k += Block::size()) sums[k] = V{0};

  const int batch = Block::size() / division.terms_per_pass * division.terms_per_pass;
  const I row_end = a.offsets[window.row + 1];
  for (I first = a.offsets[window.row]; first < row_end;) {
    const auto at_hand = static_cast<int>(lesser<I>(row_end - first, Block::size()));
    const BlockRun<I> run =
        rank < at_hand ? window.run_of(b, a.indices[first + rank]) : BlockRun<I>{};
    const Scan<int> terms = Block::scan(static_cast<int>(run.last - run.first));
    shared.b_first[rank] = run.first;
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
      add_terms<F>(job, division, shared.terms, count, sums);
    }
    first += at_hand;
  }
  if (division.sum_bytes == 0) return;
  for (int k = rank; k < width * size; k += Block::size()) store_result(result + k, shared.sums[k]);
}

template <class F, class V, Index I>
void launch_with(Backend backend, const Windows<I>& windows, const BlockProduct<V, I>& job) {
  const int rows = job.a.shape.rows;
  const int cols = job.b.shape.cols;
  const int strips = ceil_div(rows, F::height) * (cols / F::width);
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

  launch(
      backend, block_product_kernel<F, V, I>,
      {tasks, threads, Shared<V, I>::bytes(sum_bytes, windows.width, threads)}, job,
      {WindowsView<I>(windows), sum_bytes, strips, threads_per_term, threads / threads_per_term});
}

/// Returns false, and does nothing, unless the operands have the form.
template <class F, class V, Index I>
bool launch_if_fixed(Backend backend, const Windows<I>& windows, const BlockProduct<V, I>& job) {
  const bool fits = has_plain_blocks<Pack<V, F::depth>>(job.a, F::rows, F::inner) &&
                    has_plain_blocks<Pack<V, F::width>>(job.b, F::inner, F::cols);
  if (fits) launch_with<F>(backend, windows, job);
  return fits;
}

}  // namespace

template <Value T, Index I>
void multiply_blocks(Backend backend, const Windows<I>& windows,
                     const BlockProduct<T, I>& product) {
  const auto job = native(backend, product);
  if (multiply_small_blocks(backend, windows, job) ||
      launch_if_fixed<Form<1, 2, 2, 2, 2>>(backend, windows, job) ||
      launch_if_fixed<Form<3, 3, 3, 3, 3>>(backend, windows, job) ||
      launch_if_fixed<Form<3, 2, 3, 3, 6>>(backend, windows, job) ||
      launch_if_fixed<Form<3, 2, 6, 6, 6>>(backend, windows, job))
    return;
  // The height that wastes the fewest rows, or else the larger.
  const int rows = job.a.shape.rows;
  if (rows <= 2) return launch_with<Form<2>>(backend, windows, job);
  if (round_up(rows, 3) < round_up(rows, 4)) return launch_with<Form<3>>(backend, windows, job);
  launch_with<Form<4>>(backend, windows, job);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_blocks(Backend, const Windows<I>&, const BlockProduct<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
