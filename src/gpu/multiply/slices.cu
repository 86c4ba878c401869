// A prepared scalar matrix times one column. Each lane sums its entries in a register, and the
// lanes of a row then add theirs. Chosen for matrices that are large enough to be held up by memory
// and not by the launch.

#include "gpu/multiply/slices.cuh"

#include <algorithm>

#include "core/instantiate.hpp"
#include "gpu/multiply/kernels.hpp"
#include "gpu/multiply/multiply.hpp"
#include "gpu/multiply/pack.cuh"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/load_once.cuh"

namespace sparsa::gpu {
namespace {

template <class V>
struct Slices {
  const Slice* slices;
  const std::uint8_t* steps;
  const std::uint32_t* words;
  V* values;
  const std::int32_t* long_rows;
  int count;
  int long_row_count;
};

template <class Offset, class V, Index I>
__device__ V sum_lane(const Product<V, I>& product, SliceWalk walk, const V* values,
                      const Offset* offsets, std::uint32_t origin) {
  constexpr int in_flight = loads_of<V>(4);
  V sum(0);
  while (walk.goes_on()) {
    bool exists[in_flight];
    std::uint32_t offset[in_flight];
    V value[in_flight];
    V x[in_flight];
    unrolled<in_flight>([&](int step) {
      const SliceEntry entry = walk.next();
      exists[step] = entry.exists;
      offset[step] = load_once(offsets + entry.offset);
      value[step] = load_once(values + entry.value);
    });
    FullTeam::sync();  // Keeps the compiler from putting a load behind the use of another.
    unrolled<in_flight>([&](int step) {
      const auto column = static_cast<std::int32_t>(exists[step] ? origin + offset[step] : 0);
      x[step] = rows_below<V>(product.x.data, column, product);
    });
    unrolled<in_flight>([&](int step) {
      const V more = sum + product.a.meaning(value[step]) * x[step];
      sum = exists[step] ? more : sum;
    });
  }
  return sum;
}

template <class V, Index I>
__device__ void multiply_long_row(const Product<V, I>& product, std::int32_t row) {
  const BlockRows<V, I>& a = product.a;
  const auto length = static_cast<int>(a.length(row));
  const I* const columns = a.indices + a.offsets[row];
  const V* const values = a.values + a.offsets[row];
  V sum(0);
#pragma unroll 4
  for (int k = Block::rank(); k < length; k += Block::size())
    sum += a.meaning(values[k]) * rows_below<V>(product.x.data, columns[k], product);
  sum = Block::reduce(sum, Plus{});
  if (Block::rank() == 0) product.store(row, 0, sum);
}

/// The long rows come first, because they take longest.
template <class V, Index I>
__global__ void __launch_bounds__(slice_threads, 6)
    multiply_slices_kernel(const Product<V, I> product, const Slices<V> a) {
  const int block = static_cast<int>(blockIdx.x) - a.long_row_count;
  if (block < 0) return multiply_long_row(product, a.long_rows[blockIdx.x]);
  const int number = block * FullTeam::count_in_block() + FullTeam::index_in_block();
  if (number >= a.count) return;
  const int steps = a.steps[std::int64_t{number} * max_team_size + FullTeam::rank()];
  const Slice slice = a.slices[number];
  const SliceLane lane(slice.heads);
  const SliceWalk walk(slice, lane, steps);
  const std::uint32_t origin = static_cast<std::uint32_t>(slice.base) + lane.shift(slice);
  const int row = lane.rank() == 0 && lane.row < slice.rows ? slice.first_row + lane.row : -1;
  const int above = lane.lanes - lane.rank();
  V sum = slice.wide ? sum_lane(product, walk, a.values, a.words, origin)
                     : sum_lane(product, walk, a.values,
                                reinterpret_cast<const std::uint16_t*>(a.words), origin);

  for (int distance = 1; FullTeam::any(distance < above); distance *= 2) {
    const V other = FullTeam::shuffle(sum, FullTeam::rank() + distance);
    if (distance < above) sum += other;
  }
  if (row >= 0) product.store(row, 0, sum);
}

template <class V, Index I>
__global__ void __launch_bounds__(slice_threads)
    copy_values_kernel(const BlockRows<V, I> from, const Slices<V> to) {
  const std::int64_t number = index_in_grid<FullTeam>();
  if (number >= to.count) return;
  const Slice slice = to.slices[number];
  for_each_sliced<I>(
      from, slice, SliceLane(slice.heads), to.steps[thread_in_grid()],
      [&](SliceEntry entry, std::int64_t k) { to.values[entry.value] = from.values[k]; });
}

template <class V, Index I>
class SlicedLayout final : public VectorLayout<Backend, V, I> {
 public:
  SlicedLayout(Backend backend, SlicedPattern pattern, const BlockRows<V, I>& a)
      : pattern_(std::move(pattern)),
        values_(Buffer<V>::zeros(a.nnz + 1, backend.device)),
        slices_{pattern_.slices.data(),    pattern_.steps.data(),
                pattern_.words.data(),     values_.data(),
                pattern_.long_rows.data(), static_cast<int>(pattern_.slices.size()),
                pattern_.long_row_count} {
    refresh(backend, a);
  }

  void multiply(Backend backend, const Product<V, I>& product) const override {
    launch(backend, multiply_slices_kernel<V, I>,
           {slices_.long_row_count + slice_blocks(), slice_threads}, product, slices_);
  }

  void refresh(Backend backend, const BlockRows<V, I>& a) override {
    launch(backend, copy_values_kernel<V, I>, {slice_blocks(), slice_threads}, a, slices_);
  }

  std::size_t bytes() const override {
    return pattern_.slices.bytes() + pattern_.steps.bytes() + pattern_.words.bytes() +
           pattern_.long_rows.bytes() + values_.bytes();
  }

 private:
  std::int64_t slice_blocks() const { return ceil_div(slices_.count, slices_per_block); }

  SlicedPattern pattern_;
  Buffer<V> values_;
  Slices<V> slices_;
};

}  // namespace

template <class V, Index I>
std::unique_ptr<VectorLayout<Backend, V, I>> choose_layout(Backend backend,
                                                           const BlockRows<V, I>& a) {
  const std::int64_t entries_in_launch_time =
      std::int64_t{2048} * properties(backend.device.id()).multiprocessors;
  if (a.shape.size() > 1 || a.nnz < entries_in_launch_time ||
      std::max({a.rows, a.cols, a.nnz}) > INT32_MAX - slice_threads)
    return nullptr;
  std::optional<SlicedPattern> pattern = cut_into_slices<I>(backend, a);
  if (!pattern) return nullptr;
  return std::make_unique<SlicedLayout<V, I>>(backend, std::move(*pattern), a);
}

#define SPARSA_INSTANTIATE(T, I)                                                        \
  template std::unique_ptr<VectorLayout<Backend, Native<Backend, T>, I>> choose_layout( \
      Backend, const BlockRows<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
