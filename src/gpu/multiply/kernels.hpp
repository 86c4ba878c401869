// The three kernels for products with a dense operand.
#pragma once

#include <cstdint>

#include "core/backend.hpp"
#include "core/product.hpp"
#include "gpu/multiply/schedule.hpp"

namespace sparsa::gpu {

inline constexpr int tile_threads = 256;

/// How many values of A each thread has in flight.
template <class V>
inline constexpr int values_per_thread = sizeof(V) > 8 ? 4 : 8;

/// How many blocks of A a thread block takes in at once.
template <class V>
SPARSA_HOST_DEVICE constexpr int tile_capacity(BlockShape shape) {
  return tile_threads / (shape.rows * shape.cols) * values_per_thread<V>;
}

/// Whether blocks are small enough for the kernels that work on tiles.
constexpr bool fits_tiles(BlockShape shape) {
  return shape.size() <= tile_threads && shape.rows <= tile_threads / 16;
}

template <class V, Index I>
struct ScheduledProduct : Product<V, I> {
  Schedule<I> schedule;
  V* piece_sums;

  /// The sum over one piece, for row `i` of its blocks.
  SPARSA_HOST_DEVICE V& piece_sum(std::int64_t piece, int i, std::int64_t column) const {
    return piece_sums[(piece * this->a.shape.rows + i) * this->columns + column];
  }
};

template <class V, Index I>
void multiply_vector(Backend backend, const ScheduledProduct<V, I>& product);

template <class V, Index I>
void multiply_matrix(Backend backend, const ScheduledProduct<V, I>& product);

template <class V, Index I>
void multiply_large_blocks(Backend backend, const Product<V, I>& product);

}  // namespace sparsa::gpu
