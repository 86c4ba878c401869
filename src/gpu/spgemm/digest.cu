// Prepares the mask kernels: finds the rows of A and B that repeat the pattern of the row before
// them, as the unknowns of one mesh node do, and packs the rows of B into words. A team takes up to
// 32 rows, one a lane, and then walks their entries as one sequence.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/word_table.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 128;
constexpr int teams = threads / FullTeam::size();
constexpr int loads_in_flight = 4;

/// Longer rows have too many words in any case, and are neither compared nor packed.
constexpr int longest_row = most_words * word_columns;

template <Index I>
struct Scratch {
  TeamExpansion<I> expansion;
  std::uint32_t of_segment[FullTeam::size()];
};

/// One matrix's part of the launch.
template <Index I>
struct Share {
  Pattern<I> matrix;
  int rows_per_team;
  std::int64_t blocks;
};

template <Index I>
__device__ bool repeats_row_before(Pattern<I> a, std::int64_t row, I first, std::uint32_t length,
                                   Scratch<I>& scratch) {
  const bool may_repeat = length > 0 && row % repeat_period != 0 &&
                          a.length(row - 1) == static_cast<I>(length) &&
                          a.indices[first] == a.indices[first - length];
  if (!FullTeam::any(may_repeat)) return false;
  const auto entries = scratch.expansion.assign(first, may_repeat ? length : 0);
  if (may_repeat) scratch.of_segment[entries.own_segment] = length;
  FullTeam::sync();
  std::uint32_t differing = 0;
  entries.template for_each_chunk<loads_in_flight>([&](const auto& items) {
#pragma unroll
    for (const Item<I> item : items) {
      const I above = item.position - static_cast<I>(scratch.of_segment[item.segment]);
      differing |= (a.indices[item.position] != a.indices[above] ? 1U : 0U) << item.segment;
    }
    return true;
  });
  differing = FullTeam::reduce(differing, BitOr{});
  return may_repeat && (differing >> entries.own_segment & 1U) == 0;
}

struct WordRange {
  std::uint32_t first;
  std::uint32_t count;
};

/// Writes the words of the lanes' ranges of columns one after another. A word that straddles two
/// steps comes out in two parts.
template <Index I>
__device__ WordRange pack_words(const I* columns, I first, std::uint32_t length, Word* words,
                                Scratch<I>& scratch) {
  const int lane = FullTeam::rank();
  const auto entries = scratch.expansion.assign(first, length);
  std::uint32_t count = 0;
  entries.template for_each_chunk<loads_in_flight>([&](const auto& items) {
    Word column[loads_in_flight];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) column[i] = word_of(columns[items[i].position]);
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
      const std::uint32_t key = column[i].index * word_columns + items[i].segment;
      const std::uint32_t key_before = FullTeam::shuffle_up(key, 1);
      const std::uint32_t heads =
          FullTeam::ballot(items[i].exists && (lane == 0 || key != key_before));
      // Each lane gathers the bits of the lanes after it that hold the same word.
      const std::uint32_t later_heads = heads >> lane >> 1;
      const int reach = later_heads != 0 ? lowest_bit(later_heads) : FullTeam::size() - 1 - lane;
      std::uint32_t mask = column[i].mask;
      for (int distance = 1; FullTeam::any(distance <= reach); distance *= 2) {
        mask |= FullTeam::shuffle(mask, lane + lesser(distance, reach));
      }
      if ((heads >> lane & 1U) != 0) {
        const std::uint32_t place = count + __popc(heads & bits_below(lane));
        words[place] = {column[i].index, mask};
        if (items[i].starts_segment) scratch.of_segment[items[i].segment] = place;
      }
      count += __popc(heads);
    }
    return true;
  });
  FullTeam::sync();
  const int segments = __popc(FullTeam::ballot(length > 0));
  if (length == 0) return {};
  const std::uint32_t start = scratch.of_segment[entries.own_segment];
  return {start, (entries.own_segment + 1 < segments ? scratch.of_segment[entries.own_segment + 1]
                                                     : count) -
                     start};
}

template <Index I>
__global__ void __launch_bounds__(threads)
    digest_kernel(Share<I> a, Share<I> b, const Route* routes, bool* a_repeats, Masks<I> masks) {
  __shared__ Scratch<I> of_team[teams];
  Scratch<I>& scratch = of_team[FullTeam::index_in_block()];
  const bool is_b = blockIdx.x < b.blocks;
  const Share<I> share = is_b ? b : a;
  const Pattern<I> matrix = share.matrix;
  const std::int64_t row =
      (index_in_grid<FullTeam>() - (is_b ? 0 : b.blocks * teams)) * share.rows_per_team +
      FullTeam::rank();
  const bool exists = FullTeam::rank() < share.rows_per_team && row < matrix.rows;
  const I first = exists ? matrix.offsets[row] : 0;
  const I full_length = exists ? matrix.offsets[row + 1] - first : 0;
  const auto length = static_cast<std::uint32_t>(full_length <= longest_row ? full_length : 0);

  const bool repeats = repeats_row_before(matrix, row, first, length, scratch);
  if (!is_b) {
    // Whether a row is merged depends on its neighbours, and a group must go one way.
    if (exists) a_repeats[row] = repeats && routes[row] == routes[row - 1];
    return;
  }

  // A repeated row shares the words of the nearest row before it that the team packs.
  const std::uint32_t packers = FullTeam::ballot(!repeats) | 1U;
  const int packer = highest_bit(packers & bits_through(FullTeam::rank()));
  const I team_first = FullTeam::shuffle(first, 0);
  const WordRange own = pack_words(matrix.indices, first, packer == FullTeam::rank() ? length : 0,
                                   masks.b_words + team_first, scratch);
  const WordRange words = FullTeam::shuffle(own, packer);
  const auto count =
      static_cast<std::uint16_t>(full_length <= longest_row ? words.count : UINT16_MAX);
  if (exists) masks.b_rows[row] = {team_first + static_cast<I>(words.first), count, repeats};
}

/// Gives a team about 1024 entries, and fewer where that would leave the GPU idle.
template <Index I>
Share<I> share_of(Backend backend, Pattern<I> matrix) {
  const std::int64_t wanted_teams = 32 * properties(backend.device.id()).multiprocessors;
  const std::int64_t entries = lesser(greater(matrix.nnz / wanted_teams, 128), 1024);
  const auto rows =
      static_cast<int>(lesser(greater(entries * matrix.rows / matrix.nnz, 1), FullTeam::size()));
  return {matrix, rows, ceil_div<std::int64_t>(matrix.rows, rows * teams)};
}

}  // namespace

template <Index I>
void digest_rows(Backend backend, const Counting<I>& job, bool* a_repeats, const Masks<I>& masks) {
  const Share<I> a = share_of(backend, job.a);
  const Share<I> b = share_of(backend, job.b);
  launch(backend, digest_kernel<I>, {a.blocks + b.blocks, threads}, a, b, job.routes, a_repeats,
         masks);
}

#define SPARSA_INSTANTIATE(I) \
  template void digest_rows(Backend, const Counting<I>&, bool*, const Masks<I>&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
