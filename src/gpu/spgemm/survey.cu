// The first pass: finds each row's number of products, and routes the row by it. Rows small enough
// to merge are counted on the spot, so a matrix that has only those needs no other counting pass.

#include <bit>

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/merge.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 256;
constexpr int entries_per_thread = 4;
constexpr int chunk_entries = threads * entries_per_thread;

struct SurveyTuning {
  int rows_per_block;
  bool merges;
  int merge_products;
  int banded_merge_products;
  int sort_products;
};

/// The products of each thread's entries [first, last), all of which lie in the block's range. The
/// block reads that range evenly, however the rows divide it.
template <Index I>
__device__ std::int64_t sum_products(const Counting<I>& job, std::int64_t block_first,
                                     std::int64_t block_last, I first, I last) {
  __shared__ std::int64_t before[chunk_entries + 1];
  std::int64_t products = 0;
  for (std::int64_t chunk = block_first; chunk < block_last; chunk += chunk_entries) {
    const int mine = Block::rank() * entries_per_thread;
    std::int64_t through[entries_per_thread];
    std::int64_t sum = 0;
#pragma unroll
    for (int i = 0; i < entries_per_thread; ++i) {
      const std::int64_t k = chunk + mine + i;
      sum += k < block_last ? job.b.length(job.a.indices[k]) : 0;
      through[i] = sum;
    }
    const std::int64_t others = Block::scan(sum).before;
    if (mine == 0) before[0] = 0;
#pragma unroll
    for (int i = 0; i < entries_per_thread; ++i) before[mine + i + 1] = others + through[i];
    Block::sync();
    const auto place = [=](I k) { return lesser(greater(k - chunk, 0), chunk_entries); };
    products += before[place(last)] - before[place(first)];
  }
  return products;
}

/// Whether the row's columns are close enough together for a sort key.
template <Index I>
__device__ bool fits_sort_key(const Counting<I>& job, I first, I last) {
  if (job.b.cols <= sort_span) return true;
  I least = job.b.cols;
  I most = 0;
  for (I k = first; k < last; ++k) {
    const I row = job.a.indices[k];
    if (job.b.length(row) == 0) continue;
    least = lesser(least, job.b.indices[job.b.offsets[row]]);
    most = greater(most, job.b.indices[job.b.offsets[row + 1] - 1]);
  }
  return most - least < sort_span;
}

/// The mask and trie kernels take a row's entries one after another, at the cost of about 300
/// spilled products each. That is hidden only while many rows are as long.
template <Index I>
__device__ bool should_spill(const Counting<I>& job, I entries, std::int64_t products) {
  if (job.b.cols > std::int64_t{UINT32_MAX} ||
      greater<std::int64_t>(products, entries) >= (1 << 30))
    return true;
  const std::int64_t rows_as_long = job.a.nnz / entries;
  return entries > 8192 && std::int64_t{300} * entries > products * rows_as_long;
}

template <Index I>
__device__ Route choose_route(const Counting<I>& job, SurveyTuning tuning, I first, I last,
                              std::int64_t products) {
  if (products == 0) return route::none;
  const std::int64_t slots = greater<std::int64_t>(products, last - first);
  if (slots <= tuning.sort_products && fits_sort_key(job, first, last)) {
    Route chosen = route::sort;
#pragma unroll
    for (int c = 0; c + 1 < sort_class_count; ++c) chosen += slots > sort_class(c).slots() ? 1 : 0;
    return chosen;
  }
  return should_spill(job, last - first, products) ? route::spill : route::undecided;
}

struct MergeCount {
  std::int64_t products;
  int length;  ///< Negative if the row has too many products to merge.
};

template <int Ways, Index I>
__device__ MergeCount count_by_merging(const I* a_indices, int ways, Pattern<I> b,
                                       int most_products) {
  Merge<Ways, I> merge(a_indices, ways, b);
  const I products = merge.products();
  if (products > most_products) return {products, -1};
  merge.start();
  int length = 0;
  for (I column = merge.column(); column != merge.exhausted; column = merge.column()) {
    merge.consume(column);
    ++length;
  }
  return {products, length};
}

/// Whether most of the team's rows refer to the rows of B next to their neighbour's. Then the
/// threads' loads share cache lines, and merging pays for longer rows.
template <Index I>
__device__ bool is_banded(const I* a_indices, int ways) {
  const I middle = ways > 0 ? a_indices[ways / 2] : -1;
  const I step = middle - FullTeam::shuffle_up(middle, 1);
  return __popc(FullTeam::ballot(ways > 0 && step >= -2 && step <= 2)) >= FullTeam::size() * 3 / 4;
}

template <Index I>
__global__ void __launch_bounds__(threads) survey_kernel(Counting<I> job, SurveyTuning tuning) {
  __shared__ std::uint32_t tasks[route::undecided + 1];
  __shared__ std::uint32_t merged_entries;
  __shared__ Counter most_pieces;
  if (Block::rank() <= route::undecided) tasks[Block::rank()] = 0;
  if (Block::rank() == 0) most_pieces = merged_entries = 0;

  const std::int64_t first_row = index_in_grid<Block>() * tuning.rows_per_block;
  const std::int64_t last_row = lesser<std::int64_t>(first_row + tuning.rows_per_block, job.a.rows);
  const std::int64_t row = first_row + Block::rank();
  const I first = job.a.offsets[lesser(row, last_row)];
  const I last = job.a.offsets[lesser(row + 1, last_row)];

  const bool is_short = tuning.merges && last - first <= merge_ways;
  const int ways = is_short ? static_cast<int>(last - first) : 0;
  MergeCount merged{0, -1};
  if (tuning.merges) {
    const I* a_indices = job.a.indices + first;
    const int most =
        is_banded(a_indices, ways) ? tuning.banded_merge_products : tuning.merge_products;
    merged = FullTeam::any(ways > merge_ways / 2)
                 ? count_by_merging<merge_ways>(a_indices, ways, job.b, most)
                 : count_by_merging<merge_ways / 2>(a_indices, ways, job.b, most);
  }
  std::int64_t products = merged.products;
  if (Block::any(!is_short)) {
    products = sum_products(job, job.a.offsets[first_row], job.a.offsets[last_row], first, last);
  }

  const bool is_merged = is_short && merged.length > 0;
  if (row < last_row) {
    const Route chosen =
        is_merged ? route::merge : choose_route(job, tuning, first, last, products);
    job.routes[row] = chosen;
    job.lengths[row] = is_merged ? merged.length : 0;
    if (row + 1 == job.a.rows) job.lengths[row + 1] = 0;
    if (chosen > route::merge) atomicAdd(&tasks[chosen], 1U);
    if (chosen == route::undecided) {
      job.products[row] = static_cast<std::uint32_t>(products);
      const auto most_entries =
          static_cast<std::uint32_t>(lesser<std::int64_t>(products, job.b.cols));
      if (most_entries > job.piece_entries)
        atomicAdd(&most_pieces, Counter{most_entries / job.piece_entries});
    }
  }
  const int team_entries = FullTeam::reduce(is_merged ? merged.length : 0, Plus{});
  if (FullTeam::rank() == 0) atomicAdd(&merged_entries, static_cast<std::uint32_t>(team_entries));
  Block::sync();

  const auto report = [](Counter* total, Counter part) {
    if (part > 0) atomicAdd(total, part);
  };
  if (Block::rank() <= route::undecided)
    report(&job.tally->tasks[Block::rank()], tasks[Block::rank()]);
  if (Block::rank() == 0) {
    report(&job.tally->merged_entries, merged_entries);
    report(&job.tally->most_pieces, most_pieces + tasks[route::undecided]);
  }
}

}  // namespace

template <Index I>
void survey_rows(Backend backend, const Counting<I>& job) {
  const std::int64_t mean_length = ceil_div(job.a.nnz, job.a.rows);
  const auto rows_in_two_chunks = static_cast<std::uint64_t>(2 * chunk_entries / mean_length);
  const SurveyTuning tuning{.rows_per_block = static_cast<int>(
                                lesser<std::uint64_t>(greater(rows_in_two_chunks, 1), threads)),
                            .merges = mean_length <= merge_ways && 1,
                            .merge_products = 32,
                            .banded_merge_products = 128,
                            .sort_products = sort_class(sort_class_count - 1).slots()};
  launch(backend, survey_kernel<I>, {ceil_div(job.a.rows, tuning.rows_per_block), threads}, job,
         tuning);
}

#define SPARSA_INSTANTIATE(I) template void survey_rows(Backend, const Counting<I>&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
