// A times one column, for scalars and small blocks alike. A thread block streams its tile of A with
// coalesced loads, whatever the lengths of the rows, and leaves the products in shared memory, with
// each scalar row contiguous. Then as many lanes as the tile has to spare sum each row.

#include "core/instantiate.hpp"
#include "gpu/multiply/tile.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

constexpr int any_side = 0;

/// Caps the registers; with one block fewer on a multiprocessor, block products lose 5 to 10%.
constexpr int resident_blocks = 5;

/// A row that would take its lanes more steps than this is left to a whole team.
constexpr int most_steps_per_lane = 32;

/// Row i of every block goes to plane i.
template <class V>
struct Planes {
  V* products;
  int pitch;

  __device__ V* operator[](int i) const { return products + i * pitch; }
};

template <class V>
__device__ V sum_every(const V* products, int first, int last, int stride) {
  V sum(0);
#pragma unroll 4
  for (int k = first; k < last; k += stride) sum += products[k];
  return sum;
}

template <class V>
__device__ V sum_as_team(const V* products, int first, int last) {
  return FullTeam::reduce(sum_every(products, first + FullTeam::rank(), last, FullTeam::size()),
                          Plus{});
}

/// Replaces the values of a batch by their products with x.
template <class V, Index I>
__device__ void multiply_by_x(const Product<V, I>& product, Batch<V, I>& batch) {
  unrolled<Batch<V, I>::steps>([&](int step) {
    batch.values[step] *= rows_below<V>(product.x.data, batch.columns[step], product);
  });
}

template <class V, Index I>
__device__ void sum_short_rows(const Product<V, I>& product, BlockShape shape,
                               const ShortRows<I>& tile, Planes<V> planes,
                               const std::uint16_t* starts) {
  const int outputs = tile.rows * shape.rows;
  const int lane_bits = lesser(greater(__clz(outputs - 1) - __clz(tile_threads - 1), 0), 5);
  const int lanes = 1 << lane_bits;
  const int lane = Block::rank() & (lanes - 1);
  const int in_team = FullTeam::rank() >> lane_bits;
  for (int output = Block::rank() >> lane_bits; output - in_team < outputs;
       output += tile_threads >> lane_bits) {
    int first = 0;
    int last = 0;
    if (output < outputs) {
      const auto row = static_cast<int>(static_cast<unsigned>(output) / shape.rows);
      const int plane = (output - row * shape.rows) * planes.pitch;
      first = plane + starts[row] * shape.cols;
      last = plane + starts[row + 1] * shape.cols;
    }
    const bool is_long = last - first > most_steps_per_lane * lanes;
    V sum = FullTeam::reduce(sum_every(planes.products, first + lane, is_long ? 0 : last, lanes),
                             Plus{}, lanes);
    for (auto waiting = FullTeam::ballot(is_long && lane == 0); waiting != 0;
         waiting &= waiting - 1) {
      const int owner = __ffs(waiting) - 1;
      const V total = sum_as_team(planes.products, FullTeam::shuffle(first, owner),
                                  FullTeam::shuffle(last, owner));
      if (FullTeam::rank() == owner) sum = total;
    }
    if (lane == 0 && output < outputs) {
      product.store(std::int64_t{tile.first_row} * shape.rows + output, 0, sum);
    }
  }
}

/// Each thread keeps one sum, since all its values lie in the same scalar row.
template <class V, Index I>
__device__ void multiply_long_row(const ScheduledProduct<V, I>& product, BlockShape shape,
                                  const LongRow<I>& row, Planes<V> planes) {
  const int capacity = tile_capacity<V>(shape);
  const StreamPlace place(shape);
  V sum(0);
#pragma unroll 1
  for (I left = row.end - row.begin; left > 0; left -= capacity) {
    Batch<V, I> batch(product.a, shape, place, row.end - left, lesser<I>(left, capacity));
    multiply_by_x(product, batch);
    batch.for_each(place, [&](int step) { sum += batch.values[step]; });
  }
  Block::sync();
  if (!place.idle) planes[place.i][place.slot * shape.cols + place.j] = sum;
  Block::sync();
  for (int i = FullTeam::index_in_block(); i < shape.rows; i += tile_threads / FullTeam::size()) {
    sum = sum_as_team(planes[i], 0, place.slots * shape.cols);
    if (FullTeam::rank() == 0) store_long_row(product, row, i, 0, sum);
  }
}

/// `Side` is that of square blocks, which turns their index arithmetic into constants.
template <int Side, class V, Index I>
__global__ void __launch_bounds__(tile_threads, resident_blocks)
    multiply_vector_kernel(const ScheduledProduct<V, I> product) {
  constexpr int most_values = tile_threads * values_per_thread<V>;
  constexpr int least_size = Side == any_side ? 2 : Side * Side;
  __shared__ V products[most_values + (Side == any_side ? tile_threads : least_size)];
  __shared__ std::uint16_t starts[most_values / least_size + 1];

  const BlockShape shape =
      Side == any_side ? product.a.shape : BlockShape{Side, Side, product.a.shape.layout};
  const int capacity = tile_capacity<V>(shape);
  // One block of padding spreads the planes over the banks.
  const Planes<V> planes{products, (capacity + 1) * shape.cols};
  const auto [tile, last_row] = share_of(product, shape, blockIdx.x);
  __shared__ LongRow<I> long_row;  // Registers are scarce.
  if (Block::rank() == 0) long_row = last_row;

  if (tile.rows > 0) {
    const StreamPlace place(shape);
    Batch<V, I> batch(product.a, shape, place, tile.first_entry, tile.entries);
    load_starts(product.a, tile, starts);
    multiply_by_x(product, batch);
    if (!place.idle) {
      unrolled<Batch<V, I>::steps>([&](int step) {
        planes[place.i][place.block(step) * shape.cols + place.j] = batch.values[step];
      });
    }
  }
  Block::sync();
  if (tile.rows > 0) sum_short_rows(product, shape, tile, planes, starts);
  if (!long_row.empty()) multiply_long_row(product, shape, long_row, planes);
}

template <class V, Index I>
auto kernel_for(BlockShape shape) {
  switch (shape.rows == shape.cols ? shape.rows : any_side) {
    case 1:
      return multiply_vector_kernel<1, V, I>;
    case 2:
      return multiply_vector_kernel<2, V, I>;
    case 3:
      return multiply_vector_kernel<3, V, I>;
    case 4:
      return multiply_vector_kernel<4, V, I>;
    case 6:
      return multiply_vector_kernel<6, V, I>;
    case 8:
      return multiply_vector_kernel<8, V, I>;
    default:
      return multiply_vector_kernel<any_side, V, I>;
  }
}

}  // namespace

template <class V, Index I>
void multiply_vector(Backend backend, const ScheduledProduct<V, I>& product) {
  launch(backend, kernel_for<V, I>(product.a.shape),
         {product.schedule.thread_blocks(), tile_threads}, product);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_vector(Backend, const ScheduledProduct<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
