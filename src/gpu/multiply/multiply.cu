// Chooses the kernel for a product, and adds up the pieces of very long rows after it.

#include "gpu/multiply/multiply.hpp"

#include "core/instantiate.hpp"
#include "gpu/multiply/tile.cuh"
#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {
namespace {

/// The first piece of each row collects the others.
template <class V, Index I>
void add_pieces(Backend backend, const ScheduledProduct<V, I>& product) {
  const std::int64_t per_piece = product.a.shape.rows * product.columns;
  for_each(backend, product.schedule.pieces * per_piece, [=] __device__(std::int64_t k) {
    const LongRow<I> first = piece_of(product.schedule, product.a, static_cast<int>(k / per_piece));
    if (first.empty() || first.begin != product.a.offsets[first.row]) return;
    const std::int64_t last =
        (product.a.offsets[first.row + 1] - 1) / product.schedule.piece_length;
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

  const auto schedule = schedule_of<I>(backend, product.a, tile_capacity<V>(shape), analysis);
  Buffer<V> piece_sums(product.columns * shape.rows * schedule->pieces, backend.device);
  const ScheduledProduct<V, I> scheduled{product, *schedule, piece_sums.data()};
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
