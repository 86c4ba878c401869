// Chooses the kernel for a product, and adds up the pieces of very long rows after it.

#include "gpu/multiply/multiply.hpp"

#include "core/instantiate.hpp"
#include "gpu/multiply/kernels.hpp"
#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {
namespace {

/// The first piece of each row collects the others.
template <class V, Index I>
void add_pieces(Backend backend, const ScheduledProduct<V, I>& product) {
  const std::int64_t per_piece = product.a.shape.rows * product.columns;
  for_each(backend, product.schedule.piece_count * per_piece, [=] __device__(std::int64_t k) {
    const LongRow<I> first = product.schedule.pieces[k / per_piece];
    if (first.empty() || first.begin != product.a.offsets[first.row]) return;
    const I rest = product.a.offsets[first.row + 1] - first.end;
    const int last = first.piece + static_cast<int>(ceil_div(rest, product.schedule.piece_length));
    const auto i = static_cast<int>(k % per_piece / product.columns);
    const std::int64_t column = k % product.columns;
    V sum(0);
#pragma unroll 8
    for (int piece = first.piece; piece <= last; ++piece)
      sum += product.piece_sum(piece, i, column);
    product.store(std::int64_t{first.row} * product.a.shape.rows + i, column, sum);
  });
}

}  // namespace

template <class V, Index I>
void multiply(Backend backend, const Product<V, I>& product,
              const detail::PatternAnalysis* analysis) {
  const BlockShape shape = product.a.shape;
  if (!fits_tiles(shape)) return multiply_large_blocks(backend, product);

  const int capacity = tile_capacity<V>(shape);
  const auto kept = schedule_of<I>(backend, product.a, capacity, analysis);
  Schedule<I> schedule = *kept;
  // One thread block sums this much of a vector product in the time of a second launch.
  if (product.columns == 1 && schedule.longest_cut_row <= 6 * capacity) schedule.drop_pieces();
  Buffer<V> piece_sums(product.columns * shape.rows * schedule.piece_count, backend.device);
  const ScheduledProduct<V, I> scheduled{product, schedule, piece_sums.data()};
  if (product.columns == 1) {
    multiply_vector(backend, scheduled);
  } else {
    multiply_matrix(backend, scheduled);
  }
  add_pieces(backend, scheduled);
}

#define SPARSA_INSTANTIATE(T, I)                                         \
  template void multiply(Backend, const Product<Native<Backend, T>, I>&, \
                         const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
