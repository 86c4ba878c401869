// Ends a pass in one launch, since launches are most of a small product's time: completes the
// tally, scans the row lengths into offsets, and posts the tally to the host.

#include <chrono>
#include <type_traits>

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/mask_layout.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int threads = 256;
constexpr int rows_per_thread = 4;
constexpr int chunk_rows = threads * rows_per_thread;

struct Letter {
  Tally tally;
  std::uint32_t has_arrived;
};
static_assert(sizeof(Letter) <= mailbox_bytes);

template <Index I>
struct Reporting : Counting<I> {
  const Counter* uncounted;
  const Group* groups;
  bool to_offsets;
  std::int64_t tile_rows;
  Letter* letter;
};

/// Reads the tally past the caches, as other blocks have just added to it.
__device__ void post(const Tally& tally, Letter* letter) {
  const auto* const from = reinterpret_cast<const volatile Counter*>(&tally);
  auto* const to = reinterpret_cast<Counter*>(&letter->tally);
  for (std::size_t i = Block::rank(); i < sizeof(Tally) / sizeof(Counter); i += threads)
    to[i] = from[i];
  __threadfence_system();
  Block::sync();
  if (Block::rank() == 0) *static_cast<volatile std::uint32_t*>(&letter->has_arrived) = 1;
}

/// Adds the masked rows among [first, last) to the tally, and returns the entries of all.
template <Index I>
__device__ Counter tally_rows(const Reporting<I>& job, std::int64_t first, std::int64_t last) {
  __shared__ std::uint32_t tasks[route::end];
  __shared__ std::uint32_t shared_bytes[route::end];
  const int r = Block::rank();
  if (r < route::end) tasks[r] = shared_bytes[r] = 0;
  Block::sync();
  Counter entries = 0;
#pragma unroll 4
  for (std::int64_t row = first + r; row < last; row += threads) {
    const I length = job.lengths[row];
    const Route mine = job.groups != nullptr && row < job.a.rows ? job.routes[row] : route::none;
    entries += length;
    if (mine < route::mask) continue;
    atomicAdd(&tasks[mine], 1U);
    atomicMax(&shared_bytes[mine], MaskLayout(job.groups[row], length, job.value_bytes).staging_at);
  }
  entries = Block::reduce(entries, Plus{});
  if (r < route::end && tasks[r] > 0) {
    atomicAdd(&job.counters->tally.tasks[r], Counter{tasks[r]});
    atomicMax(&job.counters->tally.shared_bytes[r], shared_bytes[r]);
    __threadfence();
  }
  Block::sync();
  return entries;
}

/// Makes this tile's sum known, and waits for those of the tiles before it.
__device__ Counter sum_earlier_tiles(volatile Counter* sums, int tile, Counter own) {
  if (Block::rank() == 0) sums[tile] = own + 1;
  Counter before = 0;
  for (int earlier = Block::rank(); earlier < tile; earlier += threads) {
    Counter seen = 0;
    while (seen == 0) seen = sums[earlier];
    before += seen - 1;
  }
  return Block::reduce(before, Plus{});
}

template <Index I>
__device__ void scan_rows(I* lengths, std::int64_t first, std::int64_t last,
                          Counter entries_before) {
  using Sum = std::make_unsigned_t<I>;
  auto carried = static_cast<Sum>(entries_before);
  for (std::int64_t chunk = first; chunk < last; chunk += chunk_rows) {
    const std::int64_t mine = chunk + std::int64_t{Block::rank()} * rows_per_thread;
    Sum before[rows_per_thread];
    Sum sum = 0;
#pragma unroll
    for (int i = 0; i < rows_per_thread; ++i) {
      before[i] = sum;
      sum += mine + i < last ? lengths[mine + i] : 0;
    }
    const Scan<Sum> scan = Block::scan(sum);
#pragma unroll
    for (int i = 0; i < rows_per_thread; ++i) {
      if (mine + i < last) lengths[mine + i] = static_cast<I>(carried + scan.before + before[i]);
    }
    carried += scan.total;
  }
}

template <Index I>
__global__ void __launch_bounds__(threads) report_kernel(Reporting<I> job) {
  Counters& counters = *job.counters;
  if (job.uncounted != nullptr && *job.uncounted > 0) {
    if (blockIdx.x == 0) post(counters.tally, job.letter);
    return;
  }

  // Tiles are taken in the order in which blocks start, so no block waits for one that has not.
  __shared__ int tile;
  if (Block::rank() == 0)
    tile = static_cast<int>(atomicAdd(&counters.scan_tiles_taken, Counter{1}));
  Block::sync();
  const std::int64_t first = tile * job.tile_rows;
  const std::int64_t last = lesser(first + job.tile_rows, std::int64_t{job.a.rows} + 1);
  const Counter entries = tally_rows(job, first, last);
  const Counter before = sum_earlier_tiles(counters.scan_tile_sums, tile, entries);
  if (tile + 1 == static_cast<int>(gridDim.x)) {
    if (Block::rank() == 0) counters.tally.entries = before + entries;
    __threadfence();
    Block::sync();
    post(counters.tally, job.letter);
  }
  if (job.to_offsets) scan_rows(job.lengths, first, last, before);
}

/// Polls while that saves a share of the time. Waiting for the stream also reports its errors.
void await(Device device, std::uint32_t& has_arrived) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  while (__atomic_load_n(&has_arrived, __ATOMIC_ACQUIRE) == 0) {
    if (std::chrono::steady_clock::now() > give_up) return synchronize(device);
  }
}

}  // namespace

template <Index I>
Tally report(Backend backend, const Counting<I>& job, const Counter* uncounted, const Group* groups,
             bool to_offsets) {
  const std::int64_t count = std::int64_t{job.a.rows} + 1;
  const std::int64_t tile_rows = round_up(ceil_div(count, most_scan_tiles), chunk_rows);
  auto* const letter = static_cast<Letter*>(mailbox());
  letter->has_arrived = 0;
  launch(backend, report_kernel<I>, {ceil_div(count, tile_rows), threads},
         {job, uncounted, groups, to_offsets, tile_rows, letter});
  await(backend.device, letter->has_arrived);
  return letter->tally;
}

#define SPARSA_INSTANTIATE(I) \
  template Tally report(Backend, const Counting<I>&, const Counter*, const Group*, bool);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
