// Most square matrices have a symmetric pattern, and then the transpose has the same one: each
// entry only needs the value of its mirror image, which a search in one row finds. The first entry
// without an image ends that attempt, and the entries are sorted by column instead. A sample goes
// first, so that the attempt costs little on a pattern that is far from symmetric.

#include <optional>

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/convert/convert.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"
#include "portable/grouping.hpp"

namespace sparsa::gpu {
namespace {

template <class V, Index I>
struct Transposed {
  I* offsets;
  I* indices;
  V* values;
};

/// Where entry k, at (row, col), has its image, or -1. The further right an entry is in its row,
/// the further left its image tends to be; in a stencil that guess is exact.
template <Index I>
__device__ I image_of(const Pattern<I>& a, I row, I col, I k) {
  I first = a.offsets[col];
  I last = a.offsets[col + 1];
  const float along =
      (static_cast<float>(k - a.offsets[row]) + 0.5F) / static_cast<float>(a.length(row));
  I probe =
      last - 1 - lesser(static_cast<I>(along * static_cast<float>(last - first)), last - first - 1);
  for (I reach = 2; first < last; reach = lesser<I>(reach, 1 << 28) * 4) {
    const I found = a.indices[probe];
    if (found == row) return probe;
    // Columns differ by at least one, which bounds the search on the other side too.
    if (found < row) {
      first = probe + 1;
      last = first + lesser(last - first, row - found);
      probe = first + lesser((last - first) / 2, reach);
    } else {
      last = probe;
      first = last - lesser(last - first, found - row);
      probe = last - 1 - lesser((last - first - 1) / 2, reach);
    }
  }
  return -1;
}

template <Index I>
__global__ void __launch_bounds__(loop_threads) sample_kernel(Pattern<I> a, int* failed) {
  const auto row = static_cast<I>(a.rows / loop_threads * Block::rank());
  const I k = Block::rank() % 2 == 0 ? a.offsets[row] : a.offsets[row + 1] - 1;
  const bool lacks_image = Block::any(a.length(row) > 0 && image_of(a, row, a.indices[k], k) < 0);
  if (Block::rank() == 0) *failed = lacks_image ? 1 : 0;
}

template <class V, Index I>
__global__ void __launch_bounds__(loop_threads, 8)
    mirror_kernel(NativeCsr<V, I> a, Transposed<V, I> to, int* failed) {
  if (Block::any(Block::rank() == 0 && *static_cast<volatile int*>(failed) != 0)) return;
  const std::int64_t threads = std::int64_t{gridDim.x} * loop_threads;
  for (std::int64_t row = thread_in_grid(); row <= a.rows; row += threads)
    to.offsets[row] = a.offsets[row];

  const std::int64_t first = index_in_grid<Block>() * loop_tile;
  const std::int64_t last = lesser<std::int64_t>(first + loop_tile, a.nnz);
  const auto entry = [&](int step) { return first + (Block::rank() + step * loop_threads); };
  I cols[loop_steps_per_thread];
#pragma unroll
  for (int step = 0; step < loop_steps_per_thread; ++step)
    cols[step] = a.indices[lesser(entry(step), last - 1)];
  const I* const rows = rows_of_tile<I>(a, first, last);
  bool lacks_image = false;
#pragma unroll
  for (int step = 0; step < loop_steps_per_thread; ++step) {
    if (entry(step) < last) {
      const auto k = static_cast<I>(entry(step));
      const I row = segment_of(a.offsets, rows[0], rows[1] + 1, k);
      const I image = cols[step] == row ? k : image_of<I>(a, row, cols[step], k);
      lacks_image = image < 0;
      store_result(to.indices + k, cols[step]);
      if (!lacks_image) store_result(to.values + k, a.values[image]);
    }
    if (FullTeam::any(lacks_image)) {
      if (FullTeam::rank() == 0) *failed = 1;
      return;
    }
  }
}

/// Waits for the device.
template <Value T, Index I>
std::optional<Csr<T, I>> transpose_by_mirror(Backend backend, CsrView<const T, I> a) {
  if (a.rows() != a.cols() || a.nnz() == 0) return {};
  const Device device = backend.device;
  Buffer<int> failed(1, device);
  launch(backend, sample_kernel<I>, {1, loop_threads}, pattern(a), failed.data());
  Buffer<I> offsets(a.rows() + 1, device);
  Buffer<I> indices(a.nnz(), device);
  Buffer<T> values(a.nnz(), device);
  launch(backend, mirror_kernel<Native<Backend, T>, I>,
         {ceil_div(a.nnz(), loop_tile), loop_threads}, native(backend, a),
         {offsets.data(), indices.data(), native(backend, values.data())}, failed.data());
  if (fetch(failed.data(), device) != 0) return {};
  return Csr<T, I>(unchecked, a.rows(), a.cols(), std::move(offsets), std::move(indices),
                   std::move(values));
}

/// The pattern of a transpose, and where each of its entries is stored in the matrix.
template <Index I>
struct ByColumn {
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<I> order;
};

template <Index I>
ByColumn<I> sort_by_column(Backend backend, Pattern<I> a) {
  Buffer<I> rows(a.nnz, backend.device);
  Buffer<I> cols(a.nnz, backend.device);
  Buffer<I> order(a.nnz, backend.device);
  I* const row_of = rows.data();
  I* const col_of = cols.data();
  I* const place_of = order.data();
  for_each_entry(backend, a, [=] __device__(I row, I k) {
    row_of[k] = row;
    col_of[k] = a.indices[k];
    place_of[k] = k;
  });
  sort_by_key(backend, cols, order, a.cols);
  return {portable::offsets_of(backend, cols.data(), a.nnz, a.cols),
          portable::gather(backend, rows.data(), order), std::move(order)};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> transpose(Backend backend, CsrView<const T, I> a) {
  if (auto mirrored = transpose_by_mirror(backend, a)) return std::move(*mirrored);
  auto [offsets, indices, order] = sort_by_column<I>(backend, pattern(a));
  return {unchecked,          a.cols(),           a.rows(),
          std::move(offsets), std::move(indices), portable::gather(backend, a.values(), order)};
}

#define SPARSA_INSTANTIATE(T, I) template Csr<T, I> transpose(Backend, CsrView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
