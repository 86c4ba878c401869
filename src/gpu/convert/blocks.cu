// Blocks are found without a sort. The first entry of each block, by rows, is its leader; a block's
// place in its block row is the number of leaders to its left, which a prefix sum gives.

#include "gpu/convert/convert.hpp"

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"

namespace sparsa::gpu {
namespace {

template <Index I>
__device__ I first_entry_from(const Pattern<I>& a, I row, I col) {
  return lower_bound(a.indices, a.offsets[row], a.offsets[row + 1], col);
}

template <Index I>
__device__ bool is_leader(const Pattern<I>& a, BlockShape shape, I row, I k) {
  const I left = a.indices[k] / shape.cols * shape.cols;
  if (k > a.offsets[row] && a.indices[k - 1] >= left) return false;
  for (I above = row / shape.rows * shape.rows; above < row; ++above) {
    const I found = first_entry_from(a, above, left);
    if (found < a.offsets[above + 1] && a.indices[found] - left < shape.cols) return false;
  }
  return true;
}

/// The number of leaders before each entry, and then their total.
template <Index I>
Buffer<I> count_leaders(Backend backend, Pattern<I> a, BlockShape shape) {
  Buffer<I> counts(std::int64_t{a.nnz} + 1, backend.device);
  I* const leads = counts.data();
  detail::zero_bytes(leads + a.nnz, backend.device, sizeof(I));
  for_each_entry(backend, a,
                 [=] __device__(I row, I k) { leads[k] = is_leader(a, shape, row, k); });
  exclusive_scan(backend, leads, counts.size());
  return counts;
}

}  // namespace

template <Index I>
portable::BlockPattern<I> find_blocks(Backend backend, Pattern<I> a, BlockShape shape) {
  const Buffer<I> leaders = count_leaders(backend, a, shape);
  const I* const before = leaders.data();
  portable::BlockPattern<I> blocks{{std::int64_t{a.rows} / shape.rows + 1, backend.device},
                                   {fetch(before + a.nnz, backend.device), backend.device}};
  I* const offsets = blocks.offsets.data();
  I* const indices = blocks.indices.data();
  for_each(backend, blocks.offsets.size(), [=] __device__(std::int64_t block_row) {
    offsets[block_row] = before[a.offsets[block_row * shape.rows]];
  });
  for_each_entry(backend, a, [=] __device__(I row, I k) {
    if (before[k] == before[k + 1]) return;
    const I block_col = a.indices[k] / shape.cols;
    const I top = row / shape.rows * shape.rows;
    I place = before[a.offsets[top]];
    for (I other = top; other < top + shape.rows; ++other) {
      const I first = before[a.offsets[other]];
      if (first == before[a.offsets[other + 1]]) continue;
      place +=
          before[other == row ? k : first_entry_from(a, other, block_col * shape.cols)] - first;
    }
    indices[place] = block_col;
  });
  return blocks;
}

#define SPARSA_INSTANTIATE(I) \
  template portable::BlockPattern<I> find_blocks(Backend, Pattern<I>, BlockShape);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
