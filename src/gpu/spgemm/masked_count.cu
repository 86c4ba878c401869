// Counts rows with more than 512 products. A team ORs the words of B's rows into a small hash
// table, once for a group of rows that have the same pattern in A. On a mesh that is some ten times
// less work than the products. A row that outgrows the table is handed on to the trie.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/mask_layout.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 128;
constexpr int teams = threads / FullTeam::size();

/// Scattered rows with more products are counted first, so that none of them ends last.
constexpr std::uint32_t heavy_products = 32768;

template <Index I>
struct MaskCounting : Counting<I> {
  Tasks<I> rows;
  int rows_per_team;
  const bool* a_repeats;
  WordRows b_words;
  Group* groups;
  I* scattered;
  std::uint32_t most_bytes;  ///< For a group's sums and table.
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
  const bool heavy = job.products[row] > heavy_products;
  const auto place = static_cast<std::int64_t>(atomicAdd(
      heavy ? &job.tally->heavy_scattered_rows : &job.tally->light_scattered_rows, Counter{1}));
  job.scattered[heavy ? place : job.rows.count - 1 - place] = row;
  job.routes[row] = route::none;
}

/// Records the count for member `member` of a group. A group too large for shared memory is split.
template <Index I>
__device__ void route_member(const MaskCounting<I>& job, I first_row, int member, Group group,
                             int length) {
  const I row = first_row + member;
  if (MaskLayout(group, length, job.value_bytes).staging_at > job.most_bytes) {
    group.rows = 1;
    member = 0;
  }
  const std::uint32_t bytes = MaskLayout(group, length, job.value_bytes).staging_at;
  if (bytes > job.most_bytes) return hand_on(job, row);
  job.lengths[row] = length;
  job.groups[row] = group;
  job.routes[row] = member > 0
                        ? route::none
                        : (group.rows > 1 ? route::mask_group : route::mask) + size_class(bytes);
}

template <Index I>
__global__ void __launch_bounds__(threads) count_kernel(MaskCounting<I> job) {
  struct alignas(16) Scratch {
    std::byte table[WordTable::bytes(most_table_bits)];
    std::byte expansion[expansion_bytes(FullTeam::size(), sizeof(I))];
  };
  __shared__ Scratch of_team[teams];
  Scratch& scratch = of_team[FullTeam::index_in_block()];
  const WordTable table(scratch.table, most_table_bits);

  const std::int64_t task = index_in_grid<FullTeam>() * job.rows_per_team + FullTeam::rank();
  const bool has_row = FullTeam::rank() < job.rows_per_team && task < job.rows.count;
  const I my_row = has_row ? job.rows[task] : 0;
  const int my_group_rows = has_row ? group_rows(job, my_row) : 0;

  for (std::uint32_t waiting = FullTeam::ballot(my_group_rows > 0); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const I row = FullTeam::shuffle(my_row, owner);
    const int rows = FullTeam::shuffle(my_group_rows, owner);
    FullTeam::sync();
    table.clear<FullTeam>();
    int words = 0;
    int columns = 0;
    const bool fits = for_each_word<FullTeam>(
        job.a, job.b, job.b_words, row, scratch.expansion, [&](const auto& batch) {
#pragma unroll
          for (const Word word : batch) {
            const WordTable::Growth growth =
                word.mask != 0 ? table.insert(word) : WordTable::Growth{};
            words += __popc(FullTeam::ballot(growth.new_word));
            columns += growth.new_columns;
          }
          return words <= most_words;
        });
    const int length = FullTeam::reduce(columns, Plus{});
    if (FullTeam::rank() >= rows) continue;
    if (fits) {
      route_member(job, row, FullTeam::rank(),
                   {static_cast<std::uint16_t>(rows), static_cast<std::uint16_t>(words)}, length);
    } else {
      hand_on<I>(job, row + FullTeam::rank());
    }
  }
}

}  // namespace

template <Index I>
void count_masked_rows(Backend backend, const Counting<I>& job, Tasks<I> rows,
                       const bool* a_repeats, WordRows b_words, Group* groups, I* scattered) {
  const Properties& gpu = properties(backend.device.id());
  // Several rows a team keep it busy where most rows are counted along with another.
  const auto rows_per_team =
      static_cast<int>(lesser(ceil_div(rows.count, 128 * gpu.multiprocessors), 6));
  const std::uint32_t largest_staging =
      mask_staging_bytes(mask_threads(UINT32_MAX), true, job.value_bytes, sizeof(I));
  const std::uint32_t most_bytes =
      lesser(gpu.shared_bytes_per_block - 1024, 112 * 1024) - largest_staging;
  launch(backend, count_kernel<I>, {ceil_div(rows.count, rows_per_team * teams), threads},
         {job, rows, rows_per_team, a_repeats, b_words, groups, scattered, most_bytes});
}

#define SPARSA_INSTANTIATE(I)                                                                   \
  template void count_masked_rows(Backend, const Counting<I>&, Tasks<I>, const bool*, WordRows, \
                                  Group*, I*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
