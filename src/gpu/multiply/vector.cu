// A times one column, for scalars and small blocks alike. A thread block streams its tile of A with
// coalesced loads, whatever the lengths of the rows, and leaves the products in shared memory, with
// each scalar row contiguous. Then as many lanes as the tile has to spare sum each row.

#include "core/instantiate.hpp"
#include "gpu/multiply/tile.cuh"
#include "gpu/runtime/launch.cuh"

namespace sparsa::gpu {
namespace {

constexpr int any_side = 0;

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

/// Each run of a batch times its part of x.
template <class V, Index I, int Run, int Steps>
__device__ Pack<V, Steps> times_x(const Product<V, I>& product,
                                  const Batch<V, I, Run, Steps>& batch) {
  Pack<V, Steps> sums{};
  const auto add = [&](int step, int k, V x) {
    const V term = batch.values[step].at[k] * x;
    sums.at[step] = k == 0 ? term : sums.at[step] + term;
  };
  if (alignof(Pack<V, Run>) > alignof(V) && has_runs<Run>(product.x.data, product.x.row_stride)) {
    unrolled<Steps>([&](int step) {
      const auto x = rows_below<Pack<V, Run>>(product.x.data, batch.columns[step], product);
      unrolled<Run>([&](int k) { add(step, k, x.at[k]); });
    });
  } else {
    unrolled<Steps * Run>([&](int k) {
      add(k / Run, k % Run,
          rows_below<V>(product.x.data, batch.columns[k / Run] + k % Run, product));
    });
  }
  return sums;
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

/// How the threads read square blocks of one side, which turns index arithmetic into constants.
template <int Side, int Run, int Steps, int Resident>
struct Reading {
  static constexpr int side = Side;
  static constexpr int run = Run;
  static constexpr int steps = Steps;
  static constexpr int resident = Resident;

  SPARSA_HOST_DEVICE static constexpr int capacity(BlockShape shape) {
    return tile_threads / (shape.rows * shape.cols / Run) * Steps;
  }
};

/// Each thread keeps one sum, since all its values lie in the same scalar row.
template <class How, class V, Index I>
__device__ void multiply_long_row(const ScheduledProduct<V, I>& product, BlockShape shape,
                                  const LongRow<I>& row, Planes<V> planes) {
  const int capacity = How::capacity(shape);
  const int runs = shape.cols / How::run;
  const StreamPlace place(shape, How::run);
  V sum(0);
#pragma unroll 1
  for (I left = row.end - row.begin; left > 0; left -= capacity) {
    const Batch<V, I, How::run, How::steps> batch(product.a, shape, place, row.end - left,
                                                  lesser<I>(left, capacity), product.loads_once);
    const auto terms = times_x(product, batch);
    batch.for_each(place, [&](int step) { sum += terms.at[step]; });
  }
  Block::sync();
  if (!place.idle) planes[place.i][place.slot * runs + place.j / How::run] = sum;
  Block::sync();
  for (int i = FullTeam::index_in_block(); i < shape.rows; i += tile_threads / FullTeam::size()) {
    sum = sum_as_team(planes[i], 0, place.slots * runs);
    if (FullTeam::rank() == 0) store_long_row(product, row, i, 0, sum);
  }
  collect_pieces(product, row, 0, 0, 1);
}

template <class How, class V, Index I>
__global__ void __launch_bounds__(tile_threads, How::resident)
    multiply_vector_kernel(const ScheduledProduct<V, I> product) {
  constexpr int side = How::side;
  constexpr int most_runs = tile_threads * How::steps;
  constexpr int least_runs = side == any_side ? 2 : side * side / How::run;
  __shared__ V products[most_runs + (side == any_side ? tile_threads : least_runs)];
  __shared__ std::uint16_t starts[most_runs / least_runs + 1];

  const BlockShape shape =
      side == any_side ? product.a.shape : BlockShape{side, side, product.a.shape.layout};
  const int capacity = How::capacity(shape);
  const int runs = shape.cols / How::run;
  // One block of padding spreads the planes over the banks.
  const Planes<V> planes{products, (capacity + 1) * runs};
  const auto [tile, last_row] = share_of(product, capacity, blockIdx.x);
  __shared__ LongRow<I> long_row;  // Registers are scarce.
  if (Block::rank() == 0) long_row = last_row;

  if (tile.rows > 0) {
    const StreamPlace place(shape, How::run);
    const Batch<V, I, How::run, How::steps> batch(product.a, shape, place, tile.first_entry,
                                                  tile.entries, product.loads_once);
    load_starts(product.a, tile, starts);
    const auto terms = times_x(product, batch);
    if (!place.idle) {
      unrolled<How::steps>([&](int step) {
        planes[place.i][place.block(step) * runs + place.j / How::run] = terms.at[step];
      });
    }
  }
  Block::sync();
  if (tile.rows > 0) sum_short_rows(product, {shape.rows, runs}, tile, planes, starts);
  if (!long_row.empty()) multiply_long_row<How>(product, shape, long_row, planes);
}

template <class V, class Use>
auto with_reading(BlockShape shape, Use use) {
  switch (shape.rows == shape.cols ? shape.rows : any_side) {
    case 1:
      return use(Reading<1, 1, values_per_thread<V>, 5>{});
    case 2:
      return use(Reading<2, 2, loads_of<V>(6), 4>{});
    case 3:
      return use(Reading<3, 3, loads_of<V>(4), 4>{});
    case 4:
      return use(Reading<4, 4, loads_of<V>(3), 4>{});
    case 6:
      return use(Reading<6, 6, loads_of<V>(2), 4>{});
    default:
      return use(Reading<any_side, 1, values_per_thread<V>, 5>{});
  }
}

}  // namespace

template <class V, Index I>
void multiply_vector(Backend backend, const ScheduledProduct<V, I>& product) {
  with_reading<V>(product.a.shape, [&]<class How>(How) {
    launch(backend, multiply_vector_kernel<How, V, I>,
           {product.schedule.thread_blocks(), tile_threads}, product);
  });
}

template <class V>
int vector_capacity(BlockShape shape) {
  return with_reading<V>(shape, [&](auto how) { return how.capacity(shape); });
}

#define SPARSA_INSTANTIATE_CAPACITY(T) template int vector_capacity<Native<Backend, T>>(BlockShape);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_CAPACITY)

#define SPARSA_INSTANTIATE(T, I) \
  template void multiply_vector(Backend, const ScheduledProduct<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
