// The k largest entries of long rows of A * B. A block sums a window of columns at a time in shared
// memory: by column if the window is narrow, and by hashing if it is wide. The width adapts, so
// that the table is about half full, and a window that overflows is halved. The order of each sum
// does not depend on the windows.

#include "core/instantiate.hpp"
#include "gpu/partial/row_walk.cuh"
#include "gpu/partial/top_k/kernels.hpp"
#include "gpu/partial/top_k/leaders.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu::top_k {
namespace {

constexpr int most_threads = 512;

/// The slots of a block's hash table, whose keys have four bytes: a power of two.
template <class V>
constexpr int hash_slots_per_thread = sizeof(V) > 8 ? 8 : 16;

/// The sums of one window of columns: in the order of the columns, or else hashed.
template <class V>
class Window {
 public:
  /// Hashes into `slots` slots if there are more columns than that. A barrier has to follow.
  __device__ Window(std::uint32_t first_col, std::uint32_t cols, int slots, std::byte* shared)
      : first_col_(first_col),
        slots_(slots),
        sums_(reinterpret_cast<V*>(shared)),
        keys_(cols > static_cast<std::uint32_t>(slots)
                  ? reinterpret_cast<std::uint32_t*>(sums_ + slots)
                  : nullptr) {
#pragma unroll 4
    for (int s = Block::rank(); s < slots; s += Block::size()) {
      sums_[s] = vacant<V>();
      if (keys_ != nullptr) keys_[s] = no_key;
    }
  }

  __device__ V* sums() const { return sums_; }
  __device__ int slots() const { return slots_; }
  __device__ std::uint32_t column_of(int slot) const {
    return keys_ != nullptr ? keys_[slot] : first_col_ + slot;
  }

  /// -1 once the table has overflowed.
  __device__ int slot_of(std::uint32_t col) {
    if (keys_ == nullptr) return static_cast<int>(col - first_col_);
    const std::uint32_t hash = col * product::golden_ratio;
    std::uint32_t slot = __umulhi(hash, slots_);
    for (int probes = 0; probes < most_probes && !overflowed_; ++probes) {
      const std::uint32_t found = atomicCAS(keys_ + slot, no_key, col);
      if (found == no_key) ++claimed_;
      if (found == no_key || found == col) return static_cast<int>(slot);
      slot = (slot + (hash >> 7 | 1)) & (slots_ - 1);
    }
    overflowed_ = true;
    return -1;
  }

  /// The keys in the table; more than it has slots if it has overflowed. By the whole block.
  __device__ std::uint32_t load() const {
    return Block::reduce<std::uint32_t>(overflowed_ ? slots_ + 1 : claimed_, Plus{});
  }

 private:
  static constexpr std::uint32_t no_key = UINT32_MAX;
  static constexpr int most_probes = 32;

  std::uint32_t first_col_;
  int slots_;
  V* sums_;
  std::uint32_t* keys_;
  int claimed_ = 0;
  bool overflowed_ = false;
};

struct Columns {
  std::uint32_t first;
  std::uint32_t end;
};

/// From the lowest column of a row of A * B to past its highest.
template <Index I>
__device__ Columns span_of(const Pattern<I>& a, const Pattern<I>& b, I row) {
  Columns span{UINT32_MAX, 0};
  for (std::int64_t e = std::int64_t{a.offsets[row]} + Block::rank(); e < a.offsets[row + 1];
       e += Block::size()) {
    const I* const range = b.offsets + a.indices[e];
    if (range[0] == range[1]) continue;
    span = {lesser<std::uint32_t>(span.first, b.indices[range[0]]),
            greater<std::uint32_t>(span.end, b.indices[range[1] - 1] + 1)};
  }
  return {Block::reduce(span.first, Min{}), Block::reduce(span.end, Max{})};
}

template <class V, Index I>
__device__ void sum_part(const Job<V, I>& job, I row, std::uint32_t part, int parts) {
  const std::int64_t products = job.products[row];
  const int table_bytes = table_bytes_per_thread * Block::size();
  const std::uint32_t most_direct = table_bytes / sizeof(V);
  std::byte* const table = dynamic_shared_memory();
  std::byte* const staging = table + table_bytes;
  RowWalk<V, I> walk(job.a, job.b, row, staging);
  Leaders<V> leaders(job.k, job.threshold,
                     staging + RowWalk<V, I>::bytes_per_thread * Block::size());

  int slots = Block::size() * hash_slots_per_thread<V>;
  while (slots > Block::size() && slots >= 4 * products) slots /= 2;
  const float half_full = static_cast<float>(slots) / 2;
  Columns rest{0, static_cast<std::uint32_t>(job.b.cols)};
  float width = 2.0F * static_cast<float>(rest.end);
  if (4 * products > 3 * slots || parts > 1) {
    const Columns span = span_of<I>(job.a, job.b, row);
    const std::uint64_t size = span.end - span.first;
    rest = {span.first + static_cast<std::uint32_t>(size * part / parts),
            span.first + static_cast<std::uint32_t>(size * (part + 1) / parts)};
    width = static_cast<float>(size) * half_full / static_cast<float>(products);
  }

  const float first_width = width;
  while (rest.first < rest.end) {
    const std::uint32_t left = rest.end - rest.first;
    // Hashing has to save a few windows to pay for itself.
    const std::uint32_t wanted =
        width < 2.0F * most_direct ? most_direct : static_cast<std::uint32_t>(lesser(width, 4e9F));
    const std::uint32_t cols = lesser(wanted, left);
    const bool is_direct = cols <= most_direct;
    Window<V> window(rest.first, cols, is_direct ? static_cast<int>(cols) : slots, table);
    walk.add(static_cast<I>(rest.first), static_cast<I>(rest.first + cols), window.sums(),
             [&](I col) { return window.slot_of(static_cast<std::uint32_t>(col)); });
    if (!is_direct) {
      const std::uint32_t load = window.load();
      const bool overflowed = load > static_cast<std::uint32_t>(slots);
      width = static_cast<float>(cols) *
              (overflowed ? 0.5F : half_full / (static_cast<float>(load) + half_full / 8));
      if (overflowed) continue;
    } else {
      width = lesser(1.5F * width, first_width);  // A dense stretch may end.
    }
    leaders.consider(window.sums(), window.slots(), [&](int s) { return window.column_of(s); });
    rest.first += cols;
  }
  const auto room = static_cast<int>(job.offsets[row + 1] - job.offsets[row]) / parts;
  const I at = job.offsets[row] + static_cast<I>(part) * room;
  leaders.write(job.indices + at, job.values + at, room);
}

template <class V, Index I>
__global__ void __launch_bounds__(most_threads, 2)
    sum_kernel(Job<V, I> job, const I* rows, const unsigned* count, int parts) {
  for (unsigned task = blockIdx.x; task < *count * parts; task += gridDim.x) {
    sum_part(job, rows[task / parts], task % parts, parts);
    Block::sync();
  }
}

}  // namespace

template <class V, Index I>
void sum_by_blocks(Backend backend, const Job<V, I>& job, const I* rows, const unsigned* count,
                   std::int64_t blocks, int threads, int parts) {
  constexpr int static_bytes = 1024;
  const auto bytes = [&] {
    return threads * (table_bytes_per_thread + RowWalk<V, I>::bytes_per_thread) +
           Leaders<V>::bytes(job.k, threads);
  };
  while (bytes() + static_bytes > properties(backend.device.id()).shared_bytes_per_block) {
    threads /= 2;
  }
  launch(backend, sum_kernel<V, I>, {blocks, threads, static_cast<std::size_t>(bytes())}, job, rows,
         count, parts);
}

#define SPARSA_INSTANTIATE(T, I)                                                    \
  template void sum_by_blocks(Backend, const Job<Native<Backend, T>, I>&, const I*, \
                              const unsigned*, std::int64_t, int, int);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::top_k
