// The first pass: finds each row's number of products, and routes the row by it. Rows small enough
// to merge are merged on the spot, so a matrix that has only those needs no other counting pass.

#include <limits>
#include <type_traits>
#include <utility>

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/bits.cuh"
#include "gpu/spgemm/kernels.hpp"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 256;
constexpr int entries_per_thread = 4;
constexpr int chunk_entries = threads * entries_per_thread;

/// A thread gives up merging a row with more products. It pays for longer where rows are banded.
constexpr int merge_products = 32;
constexpr int banded_merge_products = 128;

/// The products of each thread's entries [first, last), all of which lie in the block's range. The
/// block reads that range evenly, however the rows divide it.
template <Index I>
__device__ I sum_products(const Counting<I>& job, std::int64_t block_first, std::int64_t block_last,
                          I first, I last) {
  // Running sums may wrap around, but no row has more products than B has entries.
  using Sum = std::make_unsigned_t<I>;
  struct alignas(16) Share {
    Sum of[entries_per_thread];
  };
  __shared__ Share shares[threads + 1];
  Sum* const sums = shares[0].of;
  Sum products = 0;
  for (std::int64_t chunk = block_first; chunk < block_last; chunk += chunk_entries) {
    Sum length[entries_per_thread];
#pragma unroll
    for (int i = 0; i < entries_per_thread; ++i) {
      const std::int64_t k = chunk + i * threads + Block::rank();
      length[i] = job.b.length(job.a.indices[lesser(k, block_last - 1)]);
    }
    Block::sync();
#pragma unroll
    for (int i = 0; i < entries_per_thread; ++i) sums[i * threads + Block::rank()] = length[i];
    Block::sync();

    Share share = shares[Block::rank()];
    Sum sum = 0;
    for (const Sum part : share.of) sum += part;
    const Scan<Sum> scan = Block::scan(sum);
    sum = scan.before;
    for (Sum& part : share.of) sum += std::exchange(part, sum);
    shares[Block::rank()] = share;
    if (Block::rank() == 0) shares[threads].of[0] = scan.total;
    Block::sync();
    const auto place = [=](I k) { return lesser(greater(k - chunk, 0), chunk_entries); };
    products += sums[place(last)] - sums[place(first)];
  }
  return static_cast<I>(products);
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

/// Spilling costs several times more for each product than the other kernels do, but nothing for
/// each entry of A. It also lets the whole GPU work on one row.
template <Index I>
__device__ bool should_spill(const Counting<I>& job, I entries, std::int64_t products) {
  if (job.b.cols > std::int64_t{UINT32_MAX} ||
      greater<std::int64_t>(products, entries) >= (1 << 30))
    return true;
  // Starting it takes as long as a block takes for 8192 entries, so it must have that much to do.
  const bool is_very_long = entries > 8192;
  if (!is_very_long && (entries < 512 || job.a.nnz / job.a.rows < 256 || job.a.nnz < (1 << 20)))
    return false;
  // Each piece of a row looks at all its entries.
  const std::int64_t pieces = lesser<std::int64_t>(products, job.b.cols) / job.piece_entries;
  // Entries are taken one after another, which is hidden only while many rows are as long.
  const std::int64_t rows_as_long = job.a.nnz / entries;
  return products < entries * (2 + pieces) ||
         (is_very_long && products * rows_as_long < std::int64_t{300} * entries);
}

template <Index I>
__device__ Route choose_route(const Counting<I>& job, I first, I last, std::int64_t products) {
  if (products == 0) return route::none;
  const std::int64_t slots = greater<std::int64_t>(products, last - first);
  if (slots <= sort_class(sort_class_count - 1).slots() && fits_sort_key(job, first, last)) {
    Route chosen = route::sort;
#pragma unroll
    for (int c = 0; c + 1 < sort_class_count; ++c) chosen += slots > sort_class(c).slots() ? 1 : 0;
    return chosen;
  }
  if (should_spill(job, last - first, products)) return route::spill;
  return route::undecided + work_class(static_cast<std::uint32_t>(products));
}

struct Merged {
  std::int64_t products = 0;
  int length = 0;  ///< Zero if the row is too long to merge.
};

/// One thread's merge of the sorted rows of B that `ways` entries of A, from `first` on, refer to.
/// Records for each of them the entries of C that it adds to.
template <int Ways, Index I>
__device__ Merged merge_row(const Counting<I>& job, I first, int ways, int most_products) {
  constexpr I exhausted = std::numeric_limits<I>::max();
  I cursor[Ways];
  I end[Ways];
  I products = 0;
#pragma unroll
  for (int w = 0; w < Ways; ++w) {
    const I b_row = w < ways ? job.a.indices[first + w] : 0;
    cursor[w] = w < ways ? job.b.offsets[b_row] : 0;
    end[w] = w < ways ? job.b.offsets[b_row + 1] : 0;
    products += end[w] - cursor[w];
  }
  if (products > most_products) return {products};

  I head[Ways];
  std::uint32_t places[Ways] = {};
#pragma unroll
  for (int w = 0; w < Ways; ++w)
    head[w] = cursor[w] < end[w] ? job.b.indices[cursor[w]] : exhausted;
  std::uint32_t place = 1;
  for (;; place *= 2) {
    I least = head[0];
#pragma unroll
    for (int w = 1; w < Ways; ++w) least = lesser(least, head[w]);
    if (least == exhausted) break;
    if (place == 0) return {products};
#pragma unroll
    for (int w = 0; w < Ways; ++w) {
      const bool advances = head[w] == least;
      if (advances) {
        places[w] += place;
        ++cursor[w];
        head[w] = exhausted;
      }
      if (advances && cursor[w] < end[w]) head[w] = job.b.indices[cursor[w]];
    }
  }
#pragma unroll
  for (int w = 0; w < Ways; ++w) {
    if (w < ways) job.places[first + w] = places[w];
  }
  return {products, __popc(place - 1)};
}

/// Whether most of the team's rows refer to the rows of B next to their neighbour's. Then the
/// threads' loads share cache lines, and merging pays for longer rows.
template <Index I>
__device__ bool is_banded(const I* a_indices, int ways) {
  const I middle = ways > 0 ? a_indices[ways / 2] : -1;
  const I step = middle - FullTeam::shuffle_up(middle, 1);
  const std::uint32_t in_step = FullTeam::ballot(ways > 0 && step >= -2 && step <= 2);
  return 2 * __popc(in_step) >= __popc(FullTeam::ballot(ways > 0));
}

/// To the nearest eighth or so.
__device__ std::uint32_t log2_in_eighths(std::uint32_t n) {
  const int whole = highest_bit(n);
  return 8 * whole + (n << (31 - whole) >> 28) % 8 + 1;
}

/// A block's share of the tally.
struct BlockTally {
  std::uint32_t tasks[route::scattered];
  std::uint32_t merged_rows;
  std::uint32_t unmerged_rows;
  std::uint32_t log_products;
  std::uint32_t most_pieces;
  Counter products;
  Counter a_entries;
};

template <class Total, class Part>
__device__ void add_to(Total& total, Part part) {
  if (part > 0) atomicAdd(&total, static_cast<Total>(part));
}

template <Index I>
__global__ void __launch_bounds__(threads, 5) survey_kernel(Counting<I> job, int rows_per_block) {
  __shared__ BlockTally tally;
  if (Block::rank() == 0) tally = {};

  const std::int64_t first_row = index_in_grid<Block>() * rows_per_block;
  const std::int64_t last_row = lesser<std::int64_t>(first_row + rows_per_block, job.a.rows);
  const std::int64_t row = first_row + Block::rank();
  const I first = job.a.offsets[lesser(row, last_row)];
  const I last = job.a.offsets[lesser(row + 1, last_row)];

  const bool is_short = job.places != nullptr && last - first <= merge_ways;
  const int ways = is_short ? static_cast<int>(last - first) : 0;
  Merged merged;
  if (FullTeam::any(ways > merge_ways / 2)) {
    const bool banded = is_banded(job.a.indices + first, ways);
    merged =
        merge_row<merge_ways>(job, first, ways, banded ? banded_merge_products : merge_products);
  } else if (ways > 0) {
    merged = merge_row<merge_ways / 2>(job, first, ways, merge_products);
  }
  std::int64_t products = merged.products;
  if (Block::any(!is_short)) {
    products = sum_products(job, job.a.offsets[first_row], job.a.offsets[last_row], first, last);
  }

  const Route chosen = merged.length > 0 ? route::merge : choose_route(job, first, last, products);
  if (row < last_row) {
    job.routes[row] = chosen;
    job.lengths[row] = merged.length;
    if (row + 1 == job.a.rows) job.lengths[row + 1] = 0;
  }
  if (chosen > route::merge) atomicAdd(&tally.tasks[chosen], 1U);
  const auto add_team = [](auto& total, auto part) {
    part = FullTeam::reduce(part, Plus{});
    if (FullTeam::rank() == 0) add_to(total, part);
  };
  add_team(tally.merged_rows, chosen == route::merge ? 1U : 0U);
  add_team(tally.unmerged_rows, chosen > route::merge ? 1U : 0U);
  const bool is_undecided = chosen >= route::undecided;
  if (FullTeam::any(is_undecided)) {
    const auto mine = static_cast<std::uint32_t>(is_undecided ? products : 0);
    if (is_undecided) job.products[row] = mine;
    add_team(tally.products, Counter{mine});
    add_team(tally.log_products, is_undecided ? log2_in_eighths(mine) : 0);
    add_team(tally.a_entries, static_cast<Counter>(is_undecided ? last - first : 0));
    add_team(tally.most_pieces,
             ceil_div(lesser(mine, static_cast<std::uint32_t>(job.b.cols)), job.piece_entries));
  }
  Block::sync();

  Tally& totals = job.counters->tally;
  if (Block::rank() < route::scattered)
    add_to(totals.tasks[Block::rank()], tally.tasks[Block::rank()]);
  if (Block::rank() == 0) {
    add_to(totals.merged_rows, tally.merged_rows);
    add_to(totals.unmerged_rows, tally.unmerged_rows);
    add_to(totals.products, tally.products);
    add_to(totals.log_products, tally.log_products);
    add_to(totals.a_entries, tally.a_entries);
    add_to(totals.most_pieces, tally.most_pieces);
  }
}

}  // namespace

template <Index I>
void survey_rows(Backend backend, const Counting<I>& job) {
  // Four chunks a block, and fewer where that would leave the GPU idle.
  const std::int64_t blocks = 4 * properties(backend.device.id()).multiprocessors;
  const std::int64_t entries =
      lesser(greater(job.a.nnz / blocks, chunk_entries / 2), 4 * chunk_entries);
  const std::int64_t rows = job.places != nullptr ? threads : entries * job.a.rows / job.a.nnz;
  const int rows_per_block = static_cast<int>(lesser(greater(rows, 1), threads));
  launch(backend, survey_kernel<I>, {ceil_div(job.a.rows, rows_per_block), threads}, job,
         rows_per_block);
}

#define SPARSA_INSTANTIATE(I) template void survey_rows(Backend, const Counting<I>&);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
