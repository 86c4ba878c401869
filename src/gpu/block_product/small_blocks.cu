// Products of 2 x 2 or 3 x 3 blocks, where C has rows enough to fill the GPU with a team for each.
// A team sums one window in shared memory. It holds one block of A at a time in registers, and its
// lanes take neighbouring blocks of the row of B that this selects. No two of those meet in C, so
// there are no atomics and no turns.

#include "core/instantiate.hpp"
#include "gpu/block_product/windows.cuh"
#include "gpu/primitives/pack.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

constexpr int most_threads = 64;

/// What a lane reads of B at one step.
template <class Square, Index I>
struct Step {
  int turn;  ///< The rank that selected the row, or -1 after the last step.
  bool exists;
  I col;
  Square block;
};

/// Walks the runs of B's blocks that the ranks hold, one after another.
template <class AnyTeam, class Square, Index I>
class Walk {
 public:
  __device__ explicit Walk(BlockRun<I> own)
      : own_(own), waiting_(AnyTeam::ballot(own.first < own.last)) {}

  __device__ Step<Square, I> next(const I* cols, const Square* blocks) {
    if (run_.first == run_.last) {
      turn_ = __ffs(waiting_) - 1;
      waiting_ &= waiting_ - 1;
      if (turn_ >= 0) run_ = AnyTeam::shuffle(own_, turn_);
    }
    const I count = lesser<I>(run_.last - run_.first, AnyTeam::size());
    Step<Square, I> step{turn_, AnyTeam::rank() < count, 0, {}};
    if (step.exists) {
      step.col = cols[run_.first + AnyTeam::rank()];
      step.block = blocks[run_.first + AnyTeam::rank()];
    }
    run_.first += count;
    return step;
  }

 private:
  BlockRun<I> own_;
  std::uint32_t waiting_;
  int turn_ = -1;
  BlockRun<I> run_{};
};

/// The place of a column that the window has. All lanes take the same number of steps.
template <Index I>
__device__ int place_of(const I* cols, int count, I col) {
  const int top = 1 << (31 - __clz(count));
  const I* place = cols[count - top] <= col ? cols + (count - top) : cols;
  int step = top / 2;
#pragma unroll 1
  for (; step >= 16; step /= 2) place += place[step] <= col ? step : 0;
#pragma unroll
  for (int last = 8; last > 0; last /= 2) {
    if (last <= step) place += place[last] <= col ? last : 0;
  }
  return static_cast<int>(place - cols);
}

template <int Side, class V, Index I, class Square>
__device__ void add_product(const BlockProduct<V, I>& job, const Square& left, const Square& right,
                            Square& target) {
  Square sum = target;
  unrolled<Side * Side>([&](int e) {
    unrolled<Side>([&](int k) {
      sum.at[e] += job.a.meaning(left.at[e / Side * Side + k]) *
                   job.b.meaning(right.at[k * Side + e % Side]);
    });
  });
  target = sum;
}

template <class AnyTeam, int Side, class V, Index I>
__global__ void __launch_bounds__(most_threads)
    small_blocks_kernel(const BlockProduct<V, I> job, const WindowsView<I> windows) {
  using Square = Pack<V, Side * Side>;
  const Pattern<I>& a = job.a;
  if (index_in_grid<AnyTeam>() >= windows.later_count + job.c.rows) return;
  const OpenWindow<I> window(windows, job.c, index_in_grid<AnyTeam>());
  if (window.width == 0) return;

  I* const all_cols = reinterpret_cast<I*>(dynamic_shared_memory());
  const int all_blocks = round_up(AnyTeam::count_in_block() * windows.width, 4);
  I* const cols = all_cols + AnyTeam::index_in_block() * windows.width;
  Square* const sums =
      reinterpret_cast<Square*>(all_cols + all_blocks) + AnyTeam::index_in_block() * windows.width;
  for (int k = AnyTeam::rank(); k < window.width; k += AnyTeam::size()) {
    cols[k] = window.cols[k];
    sums[k] = {};
  }

  const auto* const a_blocks = reinterpret_cast<const Square*>(job.a.values);
  const auto* const b_blocks = reinterpret_cast<const Square*>(job.b.values);
  const I row_end = a.offsets[window.row + 1];
  for (std::int64_t first = a.offsets[window.row]; first < row_end; first += AnyTeam::size()) {
    const std::int64_t own = first + AnyTeam::rank();
    Walk<AnyTeam, Square, I> walk(own < row_end ? window.run_of(job.b, a.indices[own])
                                                : BlockRun<I>{});
    Square left{};
    int turn = -1;
    for (auto step = walk.next(job.b.indices, b_blocks); step.turn >= 0;) {
      if (step.turn != turn) left = a_blocks[first + step.turn];
      turn = step.turn;
      const auto next = walk.next(job.b.indices, b_blocks);
      AnyTeam::sync();
      if (step.exists)
        add_product<Side>(job, left, step.block, sums[place_of(cols, window.width, step.col)]);
      step = next;
    }
  }
  AnyTeam::sync();
  V* const result = job.values + std::int64_t{window.first} * Side * Side;
  for (int k = AnyTeam::rank(); k < window.width * Side * Side; k += AnyTeam::size())
    store_result(result + k, reinterpret_cast<const V*>(sums)[k]);
}

template <int Side, class V, Index I>
bool launch_if_it_fits(Backend backend, const Windows<I>& windows, const BlockProduct<V, I>& job) {
  using Square = Pack<V, Side * Side>;
  if (!has_plain_blocks<Square>(job.a, Side, Side) || !has_plain_blocks<Square>(job.b, Side, Side))
    return false;
  using ShortTeam = Team<8>;
  const bool is_short = windows.width <= 32 && windows.later.empty();
  const int lanes = is_short ? ShortTeam::size() : FullTeam::size();
  // A multiprocessor holds few thread blocks, so those of small windows get more teams.
  const int teams = windows.width * sizeof(Square) <= (8 << 10) ? most_threads / lanes : 1;
  const std::size_t bytes = round_up(teams * windows.width, 4) * (sizeof(I) + sizeof(Square));
  launch(backend,
         is_short ? small_blocks_kernel<ShortTeam, Side, V, I>
                  : small_blocks_kernel<FullTeam, Side, V, I>,
         {ceil_div(job.c.rows + windows.later.size(), teams), teams * lanes, bytes}, job,
         WindowsView<I>(windows));
  return true;
}

}  // namespace

template <class V, Index I>
bool multiply_small_blocks(Backend backend, const Windows<I>& windows,
                           const BlockProduct<V, I>& job) {
  // One team would be slow on a long row, which is a row of many windows.
  const std::int64_t least_rows =
      std::int64_t{256} * properties(backend.device.id()).multiprocessors;
  if (job.c.rows < least_rows || windows.later.size() > job.c.rows / 4) return false;
  return launch_if_it_fits<2>(backend, windows, job) || launch_if_it_fits<3>(backend, windows, job);
}

#define SPARSA_INSTANTIATE(T, I)                                  \
  template bool multiply_small_blocks(Backend, const Windows<I>&, \
                                      const BlockProduct<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
