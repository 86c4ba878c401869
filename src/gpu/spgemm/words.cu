// Prepares the mask kernels: packs the rows of B into words, and finds rows that repeat the pattern
// of the row before them, as the unknowns of one mesh node do. In both kernels a lane starts with a
// row of its own, and the team takes the long ones together.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/word_table.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 128;
constexpr int longest_for_one_lane = 12;
constexpr int longest_compared = 4096;

template <Index I>
struct LaneRow {
  std::int64_t row;
  bool exists;
  I first = 0;
  I length = 0;

  __device__ LaneRow(Pattern<I> a, int rows_per_team)
      : row(index_in_grid<FullTeam>() * rows_per_team + FullTeam::rank()),
        exists(FullTeam::rank() < rows_per_team && row < a.rows) {
    if (exists) {
      first = a.offsets[row];
      length = a.offsets[row + 1] - first;
    }
  }

  /// On each lane that `wants` it, returns `work(first, length)` as the whole team computes it.
  template <class Result, class Work>
  __device__ Result together(bool wants, Result otherwise, Work work) const {
    for (std::uint32_t waiting = FullTeam::ballot(wants); waiting != 0; waiting &= waiting - 1) {
      const int owner = __ffs(static_cast<int>(waiting)) - 1;
      const Result result = work(FullTeam::shuffle(first, owner), FullTeam::shuffle(length, owner));
      if (FullTeam::rank() == owner) otherwise = result;
    }
    return otherwise;
  }
};

template <Index I>
__global__ void __launch_bounds__(threads)
    repeats_kernel(Pattern<I> a, int rows_per_team, bool* repeats) {
  const LaneRow<I> mine(a, rows_per_team);
  const bool may_repeat = mine.length > 0 && mine.length <= longest_compared &&
                          mine.row % repeat_period != 0 && a.length(mine.row - 1) == mine.length &&
                          a.indices[mine.first] == a.indices[mine.first - mine.length];
  const auto differs = [&](I first, I length, int start, int stride) {
    bool found = false;
#pragma unroll 2
    for (int j = start; j < length; j += stride)
      found |= a.indices[first + j] != a.indices[first + j - length];
    return found;
  };
  const bool alone = mine.length <= longest_for_one_lane;
  const bool same = mine.together(
      may_repeat && !alone, may_repeat && alone && !differs(mine.first, mine.length, 1, 1),
      [&](I first, I length) {
        return !FullTeam::any(differs(first, length, FullTeam::rank(), FullTeam::size()));
      });
  if (mine.exists) repeats[mine.row] = same;
}

template <Index I>
__device__ int pack_alone(const I* columns, int length, Word* words) {
  int count = 0;
  Word open{};
  for (int j = 0; j < length; ++j) {
    const Word word = word_of(columns[j]);
    if (j > 0 && word.index != open.index) words[count++] = open;
    open = {word.index, word.index == open.index ? open.mask | word.mask : word.mask};
  }
  if (length > 0) words[count++] = open;
  return count;
}

/// Stops once the row has more words than any table takes. A word that straddles two steps comes
/// out in two parts.
template <Index I>
__device__ int pack_together(const I* columns, I length, Word* words) {
  const int lane = FullTeam::rank();
  int count = 0;
  for (I j = lane; j - lane < length && count <= most_words; j += FullTeam::size()) {
    const PackedWord packed = pack_lanes(j < length ? word_of(columns[j]) : no_word());
    if (packed.word.mask != 0)
      words[count + __popc(packed.holders & bits_below(lane))] = packed.word;
    count += __popc(packed.holders);
  }
  return count;
}

template <Index I>
__global__ void __launch_bounds__(threads)
    pack_kernel(Pattern<I> b, int rows_per_team, Word* words, std::uint16_t* counts) {
  const LaneRow<I> mine(b, rows_per_team);
  const bool alone = mine.length <= longest_for_one_lane;
  const int own =
      alone ? pack_alone(b.indices + mine.first, static_cast<int>(mine.length), words + mine.first)
            : 0;
  const int count = mine.together(!alone, own, [&](I first, I length) {
    return pack_together(b.indices + first, length, words + first);
  });
  if (mine.exists) counts[mine.row] = static_cast<std::uint16_t>(count);
}

/// Gives a team about 256 entries, and fewer where that would leave the GPU idle.
template <Index I, class... Parameters>
void launch_over_rows(Backend backend, void (*kernel)(Pattern<I>, int, Parameters...), Pattern<I> a,
                      Parameters... outputs) {
  const std::int64_t wanted_teams = 64 * properties(backend.device.id()).multiprocessors;
  const std::int64_t rows =
      lesser<std::int64_t>(256 / ceil_div(a.nnz, a.rows), a.rows / wanted_teams);
  const int rows_per_team = static_cast<int>(lesser(greater(rows, 1), FullTeam::size()));
  const int rows_per_block = rows_per_team * threads / FullTeam::size();
  launch(backend, kernel, {ceil_div(a.rows, rows_per_block), threads}, a, rows_per_team,
         outputs...);
}

}  // namespace

template <Index I>
void mark_repeated_rows(Backend backend, Pattern<I> a, bool* repeats) {
  launch_over_rows(backend, repeats_kernel<I>, a, repeats);
}

template <Index I>
void pack_words(Backend backend, Pattern<I> b, Word* words, std::uint16_t* counts) {
  launch_over_rows(backend, pack_kernel<I>, b, words, counts);
}

#define SPARSA_INSTANTIATE(I)                                   \
  template void mark_repeated_rows(Backend, Pattern<I>, bool*); \
  template void pack_words(Backend, Pattern<I>, Word*, std::uint16_t*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
