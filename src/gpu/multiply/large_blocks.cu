// Products with blocks too large for a tile. Such a row has work enough for a team, whose lanes lie
// across the columns of X as far as there are any, and along the row with the rest.

#include <bit>

#include "core/instantiate.hpp"
#include "gpu/multiply/kernels.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {
namespace {

template <class V, Index I>
__global__ void __launch_bounds__(tile_threads)
    large_blocks_kernel(const Product<V, I> product, int across) {
  const BlockRows<V, I>& a = product.a;
  const std::int64_t rows = std::int64_t{a.rows} * a.shape.rows;
  const std::int64_t row = index_in_grid<FullTeam>() % rows;
  const std::int64_t column = index_in_grid<FullTeam>() / rows * across + FullTeam::rank() % across;
  const int along = FullTeam::size() / across;
  const auto block_row = static_cast<I>(row / a.shape.rows);
  const auto i = static_cast<int>(row % a.shape.rows);

  V sum(0);
  if (column < product.columns) {
    for (I k = a.offsets[block_row]; k < a.offsets[block_row + 1]; ++k) {
      const V* const block = a.block(k);
      const std::int64_t left = std::int64_t{a.indices[k]} * a.shape.cols;
      for (int j = FullTeam::rank() / across; j < a.shape.cols; j += along) {
        sum += a.meaning(block[a.shape.position(i, j)]) * product.x(left + j, column);
      }
    }
  }
  for (int flip = across; flip < FullTeam::size(); flip *= 2)
    sum += FullTeam::shuffle_xor(sum, flip);
  if (column < product.columns && FullTeam::rank() < across) product.store(row, column, sum);
}

}  // namespace

template <class V, Index I>
void multiply_large_blocks(Backend backend, const Product<V, I>& product) {
  const auto across = static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(lesser(product.columns, max_team_size))));
  const std::int64_t teams =
      ceil_div(product.columns, across) * product.a.rows * product.a.shape.rows;
  launch(backend, large_blocks_kernel<V, I>,
         {ceil_div(teams, tile_threads / max_team_size), tile_threads}, product, across);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_large_blocks(Backend, const Product<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
