// Counts rows that are too long or too wide to sort. A team ORs the words of B's rows into a small
// hash table, once for a group of rows that have the same pattern in A. On a mesh that is some ten
// times less work than the products. A row that outgrows the table is handed on to the trie.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/mask_layout.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 128;
constexpr int table_bits = 9;
constexpr int teams = threads / FullTeam::size();

template <Index I>
struct MaskCounting : Counting<I> {
  Tasks<I> rows;
  int rows_per_team;
  const bool* a_repeats;
  Masks<I> masks;
  std::uint32_t most_bytes;  ///< For a group's sums and table.
  I most_entries;            ///< In a row of A, which a team walks one entry after another.
};

/// The size of the group that starts at `row`; zero if the row is in another's group.
template <Index I>
__device__ int group_rows(const MaskCounting<I>& job, I row) {
  int repeats_before = 0;
  while (job.a_repeats[row - repeats_before]) ++repeats_before;
  if (repeats_before % most_group_rows != 0) return 0;
  int rows = 1;
  while (rows < most_group_rows && row < job.a.rows - rows && job.a_repeats[row + rows]) ++rows;
  return rows;
}

template <Index I>
__device__ void hand_on(const MaskCounting<I>& job, I row) {
  const Route chosen = route::scattered + work_class(job.products[row]);
  job.routes[row] = chosen;
  atomicAdd(&job.counters->tally.tasks[chosen], Counter{1});
  atomicAdd(&job.counters->tally.scattered_rows, Counter{1});
}

/// Splits the team where the rows of B are too short for it, or the row of A too long, as far as
/// the further sums cost no occupancy.
template <Index I>
__device__ Group with_parts(const MaskCounting<I>& job, I row, Group group, int length) {
  const I entries = job.a.length(row);
  group.is_urgent = entries / group.rows > greater<I>(job.most_entries / 8, 48);
  const std::uint32_t b_length = job.products[row] / static_cast<std::uint32_t>(entries);
  const int wanted = (b_length < 10 ? 4 : (b_length < 18 ? 2 : 1)) * (group.is_urgent ? 4 : 1);
  const int room = group.is_urgent ? 40 * 1024 : 4 * 1024;
  int parts = lesser(wanted, 8);
  while (parts > 1 && parts * group.rows * length * job.value_bytes > room) parts /= 2;
  group.parts = parts;
  return group;
}

/// Records the count for member `member` of a group. A group too large for shared memory is split.
template <Index I>
__device__ void route_member(const MaskCounting<I>& job, I first_row, int member, Group group,
                             int length) {
  const I row = first_row + member;
  if (MaskLayout(group, length, job.value_bytes).staging_at > job.most_bytes) {
    group.rows = 1;
    group.parts = 1;
    member = 0;
  }
  const std::uint32_t bytes = MaskLayout(group, length, job.value_bytes).staging_at;
  if (bytes > job.most_bytes) return hand_on(job, row);
  job.lengths[row] = length;
  job.masks.groups[row] = group;
  job.routes[row] = member > 0
                        ? route::none
                        : (group.rows > 1 ? route::mask_group : route::mask) + size_class(bytes);
}

template <Index I>
struct alignas(16) Scratch {
  std::byte table[WordTable::bytes(table_bits)];
  TeamExpansion<I> expansion;
  std::uint16_t used_slots[most_words + words_in_flight * FullTeam::size()];
};

/// Counts one group, and leaves the table as empty as it found it.
template <Index I>
__device__ void count_group(const MaskCounting<I>& job, std::int64_t task, I row, int rows,
                            Scratch<I>& scratch) {
  const WordTable table(scratch.table, table_bits);
  const I entries = job.a.length(row);
  // Placing the words takes their square, which only many products repay.
  const int word_limit =
      static_cast<int>(lesser<std::uint32_t>(160 + job.products[row] / 128 * rows, most_words));
  int words = 0;
  bool fits = entries / rows <= job.most_entries;
  for (int batch = 0; fits && batch < entries; batch += FullTeam::size()) {
    fits = for_each_word(job.a, job.masks, row, batch, scratch.expansion, [&](const auto& some) {
      // Most words bring nothing new, and a read costs far less than an atomic.
      WordTable::Found found[words_in_flight];
#pragma unroll
      for (int i = 0; i < words_in_flight; ++i) found[i] = table.find<true>(some[i].index);
      FullTeam::sync();
#pragma unroll
      for (int i = 0; i < words_in_flight; ++i) {
        WordTable::Claim claim{found[i].slot, false};
        if ((some[i].mask & ~found[i].word.mask) != 0) {
          if (found[i].word.index == WordTable::vacant)
            claim = table.claim(some[i].index, found[i]);
          table.add_columns(claim.slot, some[i].mask);
        }
        const std::uint32_t news = FullTeam::ballot(claim.is_new);
        if (claim.is_new)
          scratch.used_slots[words + __popc(news & bits_below(FullTeam::rank()))] = claim.slot;
        words += __popc(news);
      }
      FullTeam::sync();
      return words <= word_limit;
    });
  }
  FullTeam::sync();

  const bool saves = fits && words <= job.masks.words_per_save && task < Group::unsaved;
  std::uint32_t columns = 0;
  for (int w = FullTeam::rank(); w < words; w += FullTeam::size()) {
    const int slot = scratch.used_slots[w];
    const Word word = table[slot];
    table.vacate(slot);
    columns += __popc(word.mask);
    if (saves) job.masks.saved_words[task * job.masks.words_per_save + w] = word;
  }
  const auto length = static_cast<int>(FullTeam::reduce(columns, Plus{}));
  if (FullTeam::rank() >= rows) return;
  if (!fits) return hand_on<I>(job, row + FullTeam::rank());
  const Group group{static_cast<std::uint8_t>(rows), 1, false, static_cast<std::uint16_t>(words),
                    saves ? static_cast<std::uint32_t>(task) : Group::unsaved};
  route_member(job, row, FullTeam::rank(), with_parts(job, row, group, length), length);
}

template <Index I>
__global__ void __launch_bounds__(threads) count_kernel(MaskCounting<I> job) {
  __shared__ Scratch<I> of_team[teams];
  Scratch<I>& scratch = of_team[FullTeam::index_in_block()];
  const std::int64_t first_task = index_in_grid<FullTeam>() * job.rows_per_team;
  const bool has_row =
      FullTeam::rank() < job.rows_per_team && first_task + FullTeam::rank() < job.rows.count;
  const I row = has_row ? job.rows[first_task + FullTeam::rank()] : 0;
  WordTable(scratch.table, table_bits).clear<FullTeam>();
  const int rows = has_row ? group_rows(job, row) : 0;
  for (std::uint32_t waiting = FullTeam::ballot(rows > 0); waiting != 0; waiting &= waiting - 1) {
    const int owner = lowest_bit(waiting);
    count_group(job, first_task + owner, FullTeam::shuffle(row, owner),
                FullTeam::shuffle(rows, owner), scratch);
  }
}

}  // namespace

template <Index I>
void count_masked_rows(Backend backend, const Counting<I>& job, Tasks<I> rows,
                       const bool* a_repeats, const Masks<I>& masks) {
  const Properties& gpu = properties(backend.device.id());
  // Several rows a team keep it busy where most rows are counted along with another.
  const auto rows_per_team =
      static_cast<int>(lesser(ceil_div(rows.count, 64 * gpu.multiprocessors), 6));
  const std::uint32_t largest_staging =
      mask_staging_bytes(mask_threads(UINT32_MAX), true, job.value_bytes, sizeof(I));
  const std::uint32_t most_bytes =
      lesser(gpu.shared_bytes_per_block - 1024, 112 * 1024) - largest_staging;
  // A row that is a large part of all the work would finish long after the rest.
  const I most_entries = greater<I>(job.a.nnz / (32 * gpu.multiprocessors), 64);
  launch(backend, count_kernel<I>, {ceil_div(rows.count, rows_per_team * teams), threads},
         {job, rows, rows_per_team, a_repeats, masks, most_bytes, most_entries});
}

#define SPARSA_INSTANTIATE(I)                                                         \
  template void count_masked_rows(Backend, const Counting<I>&, Tasks<I>, const bool*, \
                                  const Masks<I>&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
