// The kernels for products with a dense operand.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/product.hpp"
#include "gpu/multiply/schedule.hpp"

namespace sparsa::gpu {

inline constexpr int tile_threads = 256;

/// How many loads fit in the registers that hold `of_doubles` loads of doubles.
template <class V>
constexpr int loads_of(int of_doubles) {
  return sizeof(V) > sizeof(double) ? ceil_div(of_doubles, 2) : of_doubles;
}

/// How many values of A each thread has in flight.
template <class V>
inline constexpr int values_per_thread = loads_of<V>(8);

/// How many blocks of A a thread block takes in at once, for several columns.
template <class V>
SPARSA_HOST_DEVICE constexpr int tile_capacity(BlockShape shape) {
  return tile_threads / (shape.rows * shape.cols) * values_per_thread<V>;
}

/// Whether blocks are small enough for the kernels that work on tiles.
constexpr bool fits_tiles(BlockShape shape) {
  return shape.size() <= tile_threads && shape.rows <= tile_threads / 16;
}

/// The size of a matrix over that of the L2 cache.
template <class V, Index I>
double caches_filled(Device device, const BlockRows<V, I>& a) {
  return static_cast<double>(a.nnz * (a.shape.size() * sizeof(V) + sizeof(I))) /
         static_cast<double>(properties(device.id()).cache_bytes);
}

template <class V, Index I>
struct ScheduledProduct : Product<V, I> {
  Schedule<I> schedule;
  V* piece_sums;
  int* finished_pieces;
  bool loads_once;  ///< Whether the values are the first thing that the cache gives up.

  /// The sum over one piece, for row `i` of its blocks.
  SPARSA_HOST_DEVICE V& piece_sum(std::int64_t piece, int i, std::int64_t column) const {
    return piece_sums[(piece * this->a.shape.rows + i) * this->columns + column];
  }
};

/// As `tile_capacity`, for one column.
template <class V>
int vector_capacity(BlockShape shape);

/// The two kernels for even rows return false, and do nothing, for a product that does not suit
/// them.
template <class V, Index I>
bool multiply_even_rows(Backend backend, const Product<V, I>& product,
                        const detail::PatternAnalysis& analysis);

template <class V, Index I>
bool multiply_even_blocks(Backend backend, const Product<V, I>& product,
                          const detail::PatternAnalysis& analysis);

template <class V, Index I>
void multiply_vector(Backend backend, const ScheduledProduct<V, I>& product);

template <class V, Index I>
void multiply_matrix(Backend backend, const ScheduledProduct<V, I>& product);

template <class V, Index I>
void multiply_large_blocks(Backend backend, const Product<V, I>& product);

}  // namespace sparsa::gpu
