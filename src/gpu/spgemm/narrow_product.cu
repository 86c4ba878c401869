#include "gpu/spgemm/narrow_product.hpp"

#include <bit>

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/runtime/algorithms.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu::product {
namespace {

constexpr int most_threads = 256;

/// Each group of `width` lanes adds the rows of B that its share of A's entries [first, last)
/// refers to into a dense row of its own.
template <class V, Index I>
__device__ void add_entries(NativeCsr<V, I> a, NativeCsr<V, I> b, std::int64_t first,
                            std::int64_t last, int width, V* sums, bool* present) {
  const int lane = FullTeam::rank() & (width - 1);
  for (std::int64_t k = first + Block::rank(); k - FullTeam::rank() < last; k += Block::size()) {
    const I b_row = a.indices[lesser(k, last - 1)];
    const V own_weight = a.values[lesser(k, last - 1)];
    const I own_first = b.offsets[b_row];
    const I own_last = k < last ? b.offsets[b_row + 1] : own_first;
    for (int owner = 0; owner < width; ++owner) {
      const V weight = FullTeam::shuffle(own_weight, owner, width);
      const I b_first = FullTeam::shuffle(own_first, owner, width);
      const auto length = static_cast<int>(FullTeam::shuffle(own_last, owner, width) - b_first);
      for (int j = lane; j < length; j += width) {
        const I column = b.indices[b_first + j];
        sums[column] += weight * b.values[b_first + j];
        present[column] = true;
      }
      FullTeam::sync();
    }
  }
}

/// Sums `count` dense rows in order, and stores the total at `to`.
template <class V>
__device__ bool sum_dense_rows(const V* sums, const bool* present, std::int64_t count, int cols,
                               V* to) {
  V sum{};
  bool any = false;
#pragma unroll 8
  for (std::int64_t r = 0; r < count; ++r) {
    sum += sums[r * cols];
    any |= present[r * cols];
  }
  *to = sum;
  return any;
}

template <class V, Index I>
__global__ void __launch_bounds__(most_threads)
    parts_kernel(NativeCsr<V, I> a, NativeCsr<V, I> b, int width, DenseParts<V> parts,
                 Counter* entries) {
  const int cols = static_cast<int>(b.cols);
  const int copies = Block::size() / width;
  auto* const sums = reinterpret_cast<V*>(dynamic_shared_memory());
  auto* const present = reinterpret_cast<bool*>(sums + copies * cols);
  if (thread_in_grid() == 0) *entries = 0;

  const std::int64_t last =
      lesser<std::int64_t>((index_in_grid<Block>() + 1) * parts.entries_per_block, a.nnz);
  for (std::int64_t first = index_in_grid<Block>() * parts.entries_per_block; first < last;) {
    const I row = segment_of(a.offsets, I{0}, a.rows, first);
    const std::int64_t row_last = lesser<std::int64_t>(a.offsets[row + 1], last);
    for (int j = Block::rank(); j < copies * cols; j += Block::size()) {
      sums[j] = V{};
      present[j] = false;
    }
    Block::sync();
    const int own = Block::rank() / width * cols;
    add_entries(a, b, first, row_last, width, sums + own, present + own);
    Block::sync();
    const std::int64_t part = (index_in_grid<Block>() + row) * cols;
    for (int j = Block::rank(); j < cols; j += Block::size()) {
      parts.present[part + j] =
          sum_dense_rows(sums + j, present + j, copies, cols, parts.sums + part + j);
    }
    Block::sync();
    first = row_last;
  }
}

struct PartRange {
  std::int64_t first;
  std::int64_t count;
};

template <class V, Index I>
__device__ PartRange parts_of(Pattern<I> a, DenseParts<V> parts, I row) {
  const std::int64_t first_block = a.offsets[row] / parts.entries_per_block;
  const std::int64_t last_block = (a.offsets[row + 1] - 1) / parts.entries_per_block;
  return {first_block + row, a.length(row) > 0 ? last_block - first_block + 1 : 0};
}

/// Leaves each row's total in its first part.
template <class V, Index I>
__global__ void __launch_bounds__(most_threads)
    total_kernel(Pattern<I> a, int cols, DenseParts<V> parts, I* lengths, Counter* entries) {
  const auto row = static_cast<I>(blockIdx.x);
  const PartRange range = parts_of(a, parts, row);
  V* const sums = parts.sums + range.first * cols;
  bool* const present = parts.present + range.first * cols;
  std::uint32_t length = 0;
  for (int j = Block::rank(); j < cols && range.count > 0; j += Block::size()) {
    present[j] = sum_dense_rows(sums + j, present + j, range.count, cols, sums + j);
    length += present[j] ? 1 : 0;
  }
  length = Block::reduce(length, Plus{});
  if (Block::rank() != 0 || lengths == nullptr) return;
  lengths[row] = static_cast<I>(length);
  if (row == 0) lengths[a.rows] = 0;
  atomicAdd(entries, Counter{length});
}

template <class V, Index I>
__global__ void __launch_bounds__(most_threads)
    compact_kernel(Filling<V, I> job, DenseParts<V> parts) {
  const auto row = static_cast<I>(blockIdx.x);
  const PartRange range = parts_of<V, I>(job.a, parts, row);
  if (range.count == 0) return;
  I target = job.offsets[row];
  for (int j = Block::rank(); j - Block::rank() < job.b.cols; j += Block::size()) {
    const bool present = j < job.b.cols && parts.present[range.first * job.b.cols + j];
    const Scan<std::uint32_t> scan = Block::scan(present ? 1U : 0U);
    if (present) job.values[target + scan.before] = parts.sums[range.first * job.b.cols + j];
    if (present && !job.has_pattern) job.indices[target + scan.before] = j;
    target += static_cast<I>(scan.total);
  }
}

}  // namespace

template <Value T, Index I>
NarrowProduct<T, I>::NarrowProduct(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                                   Lengths<I> lengths)
    : device_(backend.device) {
  using V = Native<Backend, T>;
  constexpr std::int64_t shared_bytes = std::int64_t{40} * 1024;
  const auto dense_bytes = static_cast<std::int64_t>(b.cols() * (sizeof(V) + sizeof(bool)));
  const auto copies = static_cast<int>(std::bit_floor<std::uint64_t>(shared_bytes / dense_bytes));
  const auto b_length = static_cast<int>(std::bit_ceil<std::uint64_t>(ceil_div(b.nnz(), b.rows())));
  const int width = lesser(greater(b_length, ceil_div(2 * max_team_size, copies)), max_team_size);
  const int threads = lesser(copies * width, most_threads);

  const std::int64_t most_blocks =
      4 * properties(device_.id()).multiprocessors * (most_threads / threads);
  parts_.entries_per_block = round_up(ceil_div(a.nnz(), most_blocks), threads);
  const std::int64_t blocks = ceil_div(a.nnz(), parts_.entries_per_block);
  const std::int64_t cells = (blocks + a.rows()) * b.cols();
  storage_ =
      Arena(device_, Part{parts_.sums, cells}, Part{parts_.present, cells}, Part{entries_, 1});
  launch(backend, parts_kernel<V, I>,
         {blocks, threads, static_cast<std::size_t>(threads / width * dense_bytes)},
         native(backend, a), native(backend, b), width, parts_, entries_);
  launch(backend, total_kernel<V, I>, {a.rows(), most_threads}, pattern(a),
         static_cast<int>(b.cols()), parts_, lengths.data, entries_);
  if (lengths.to_offsets) exclusive_scan(backend, lengths.data, a.rows() + 1);
}

template <Value T, Index I>
std::int64_t NarrowProduct<T, I>::entries() const {
  return static_cast<std::int64_t>(fetch(entries_, device_));
}

template <Value T, Index I>
void NarrowProduct<T, I>::fill(Backend backend, const FillingOf<T, I>& job) const {
  launch(backend, compact_kernel<Native<Backend, T>, I>, {job.a.rows, most_threads}, job, parts_);
}

#define SPARSA_INSTANTIATE(T, I) template class NarrowProduct<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
