// Lays out a pattern as slices: packs rows into teams, finds the rows that can share their columns,
// and writes the offsets of the others.

#include <algorithm>
#include <array>
#include <climits>

#include "core/block_rows.hpp"
#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/multiply/slices.cuh"
#include "gpu/runtime/algorithms.hpp"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

constexpr int most_steps = 16;

struct Packing {
  int steps;            ///< What a lane should take at most.
  int longest_row;      ///< That a slice has.
  std::int64_t weight;  ///< Of the rows that one team packs, one slice after another.
  std::int64_t chunks;

  __device__ int lanes_for(int length) const {
    return lesser(greater(ceil_div(length, steps), 1), FullTeam::size());
  }
};

/// Gives the GPU a full set of teams, and keeps a long row from idling the lanes of short ones.
template <Index I>
Packing packing_for(Device device, Pattern<I> a) {
  const std::int64_t lanes_of_gpu = std::int64_t{2048} * properties(device.id()).multiprocessors;
  const std::int64_t typical_row = ceil_div(a.nnz, a.rows);
  const auto steps = static_cast<int>(std::clamp<std::int64_t>(
      round_up(std::min(a.nnz / lanes_of_gpu, 5 * typical_row / 4), 4), 4, most_steps));
  const std::int64_t weight = 16 * max_team_size * (std::min<std::int64_t>(steps, typical_row) + 1);
  return {steps, max_team_size * most_steps, weight,
          ceil_div(std::int64_t{a.nnz} + a.rows, weight)};
}

/// Follows the number of slices before each chunk.
struct Totals {
  int slices;
  int long_rows;
  int longest_row;
};

/// Without `slices`, counts them and lists the long rows. With them, writes which rows each has.
template <Index I>
__global__ void __launch_bounds__(slice_threads)
    pack_kernel(Pattern<I> a, Packing packing, int* of_chunk, int* long_rows, Slice* slices) {
  const std::int64_t chunk = index_in_grid<FullTeam>();
  if (chunk >= packing.chunks) return;
  auto* const totals = reinterpret_cast<Totals*>(of_chunk + packing.chunks);
  const int rank = FullTeam::rank();
  const I bound = first_row_from(a, (chunk + rank % 2) * packing.weight);
  const auto end = static_cast<int>(FullTeam::shuffle(bound, 1));
  int count = slices == nullptr ? 0 : of_chunk[chunk];
  for (auto row = static_cast<int>(FullTeam::shuffle(bound, 0)); row < end;) {
    const int length = rank < end - row ? static_cast<int>(a.length(row + rank)) : INT_MAX;
    const int lanes =
        length > packing.longest_row ? FullTeam::size() + 1 : packing.lanes_for(length);
    const int rows = __popc(FullTeam::ballot(FullTeam::inclusive_sum(lanes) <= FullTeam::size()));
    if (rank == 0 && rows > 0 && slices != nullptr) {
      slices[count].first_row = row;
      slices[count].rows = static_cast<std::uint8_t>(rows);
    } else if (rank == 0 && rows == 0 && slices == nullptr) {
      long_rows[atomicAdd(&totals->long_rows, 1)] = row;
      atomicMax(&totals->longest_row, length);
    }
    count += rows > 0 ? 1 : 0;
    row += greater(rows, 1);
  }
  if (rank == 0 && slices == nullptr) of_chunk[chunk] = count;
}

/// Each rank stands for one row here.
template <Index I>
__device__ void deal_lanes(Pattern<I> a, const Packing& packing, Slice& slice) {
  const int rank = FullTeam::rank();
  const int lanes =
      rank < slice.rows ? packing.lanes_for(static_cast<int>(a.length(slice.first_row + rank))) : 1;
  const int head = FullTeam::scan(lanes).before;
  slice.heads = FullTeam::reduce(head < FullTeam::size() ? 1U << head : 0U, BitOr{});
}

/// `columns` are those of the lane's row.
template <Index I>
__device__ void find_leaders(const I* columns, int length, const SliceLane& lane, Slice& slice) {
  const int length_before = FullTeam::shuffle(length, greater(lane.head - 1, 0));
  bool follows = lane.row > 0 && length > 0 && length == length_before;
  const I shift = follows ? columns[0] - columns[-length] : 0;
  follows = follows && (shift == 0 || shift == 1);
  for (int k = lane.rank(); follows && k < length; k += lane.lanes)
    follows = columns[k] - columns[k - length] == shift;
  const std::uint32_t own_row = ~std::uint32_t{0} >> (FullTeam::size() - lane.lanes) << lane.head;
  follows = (FullTeam::ballot(!follows) & own_row) == 0;
  slice.leaders = FullTeam::ballot(!follows);
  slice.shifted = FullTeam::ballot(follows && shift == 1) & slice.heads;
}

/// Completes each slice, but for its first word, and counts its words.
template <Index I>
__global__ void __launch_bounds__(slice_threads)
    describe_kernel(Pattern<I> a, Packing packing, std::int64_t count, Slice* slices,
                    std::uint8_t* steps, int* words) {
  const std::int64_t number = index_in_grid<FullTeam>();
  if (number >= count) return;
  Slice slice{};
  slice.first_row = slices[number].first_row;
  slice.rows = slices[number].rows;
  slice.first_value = static_cast<int>(a.offsets[slice.first_row]);
  deal_lanes(a, packing, slice);

  const SliceLane lane(slice.heads);
  const int row = slice.first_row + lesser<int>(lane.row, slice.rows - 1);
  const int length = lane.row < slice.rows ? static_cast<int>(a.length(row)) : 0;
  const I* const columns = a.indices + a.offsets[row];
  find_leaders(columns, length, lane, slice);

  const auto offset = [&](int k) { return static_cast<int>(columns[k]) - lane.shift(slice); };
  slice.base = FullTeam::reduce(length > 0 ? offset(0) : INT_MAX, Min{});
  const int highest = FullTeam::reduce(length > 0 ? offset(length - 1) : INT_MIN, Max{});
  const int own_steps = ceil_div(length - lesser(lane.rank(), length), lane.lanes);
  const bool leads = (slice.leaders >> FullTeam::rank() & 1) != 0;
  const int offsets = FullTeam::reduce(leads ? own_steps : 0, Plus{});
  slice.wide = std::int64_t{highest} - slice.base > UINT16_MAX;
  steps[thread_in_grid()] = static_cast<std::uint8_t>(own_steps);
  if (FullTeam::rank() != 0) return;
  slices[number] = slice;
  words[number] = slice.wide ? offsets : ceil_div(offsets, 2);
  if (number == 0) words[count] = 0;
}

template <Index I>
__global__ void __launch_bounds__(slice_threads)
    write_offsets_kernel(Pattern<I> a, std::int64_t count, Slice* slices, const std::uint8_t* steps,
                         const int* words_before, std::uint32_t* words) {
  const std::int64_t number = index_in_grid<FullTeam>();
  if (number >= count) return;
  Slice slice = slices[number];
  slice.first_word = words_before[number];
  const SliceLane lane(slice.heads);
  const bool leads = (slice.leaders >> FullTeam::rank() & 1) != 0;
  const std::uint32_t origin = static_cast<std::uint32_t>(slice.base) + lane.shift(slice);
  auto* const narrow = reinterpret_cast<std::uint16_t*>(words);
  for_each_sliced(a, slice, lane, steps[thread_in_grid()], [&](SliceEntry entry, std::int64_t k) {
    if (!leads) return;
    const std::uint32_t offset = static_cast<std::uint32_t>(a.indices[k]) - origin;
    if (slice.wide) {
      words[entry.offset] = offset;
    } else {
      narrow[entry.offset] = static_cast<std::uint16_t>(offset);
    }
  });
  if (FullTeam::rank() == 0) slices[number].first_word = slice.first_word;
}

LaunchShape a_team_each(std::int64_t count) {
  return {ceil_div(count, slices_per_block), slice_threads};
}

}  // namespace

template <Index I>
std::optional<SlicedPattern> cut_into_slices(Backend backend, Pattern<I> a) {
  const Device device = backend.device;
  const Packing packing = packing_for(device, a);
  Buffer<int> long_rows(a.nnz / packing.longest_row, device);
  auto of_chunk = Buffer<int>::zeros(packing.chunks + 3, device);
  launch(backend, pack_kernel<I>, a_team_each(packing.chunks), a, packing, of_chunk.data(),
         long_rows.data(), nullptr);
  exclusive_scan(backend, of_chunk.data(), packing.chunks + 1);
  const Totals totals = fetch(reinterpret_cast<Totals*>(of_chunk.data() + packing.chunks), device);
  // A thread block sums about as many entries as the whole GPU does a thousandth of.
  if (totals.longest_row > std::max<std::int64_t>(8192, a.nnz / 1024)) return {};

  const std::int64_t count = totals.slices;
  SlicedPattern result{
      {count, device}, {count * max_team_size, device}, {}, std::move(long_rows), totals.long_rows};
  if (count == 0) return result;
  Buffer<int> words_before(count + 1, device);
  launch(backend, pack_kernel<I>, a_team_each(packing.chunks), a, packing, of_chunk.data(), nullptr,
         result.slices.data());
  launch(backend, describe_kernel<I>, a_team_each(count), a, packing, count, result.slices.data(),
         result.steps.data(), words_before.data());
  exclusive_scan(backend, words_before.data(), count + 1);
  result.words =
      Buffer<std::uint32_t>::zeros(fetch(words_before.data() + count, device) + 1, device);
  launch(backend, write_offsets_kernel<I>, a_team_each(count), a, count, result.slices.data(),
         result.steps.data(), words_before.data(), result.words.data());
  return result;
}

#define SPARSA_INSTANTIATE(I) \
  template std::optional<SlicedPattern> cut_into_slices(Backend, Pattern<I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
