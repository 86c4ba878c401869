// Cuts the rows of a product of blocks into windows.

#include "core/instantiate.hpp"
#include "gpu/block_product/block_product.hpp"
#include "gpu/primitives/reduce.cuh"

namespace sparsa::gpu {
namespace {

constexpr int most_window_blocks = 1024;

struct Tally {
  std::int64_t longest_row;
  std::int64_t later_windows;
  std::int64_t longest_row_of_a;

  __device__ friend Tally operator+(Tally a, Tally b) {
    return {greater(a.longest_row, b.longest_row), a.later_windows + b.later_windows,
            greater(a.longest_row_of_a, b.longest_row_of_a)};
  }
};

}  // namespace

template <Index I>
Windows<I> cut_into_windows(Backend backend, Pattern<I> a, Pattern<I> c, std::int64_t block_bytes) {
  // A few long rows must not cost the others their occupancy, which small windows do not affect.
  constexpr std::int64_t small_window_bytes = 4 << 10;
  const std::int64_t wanted =
      greater(3 * ceil_div<std::int64_t>(c.nnz, c.rows) / 2, small_window_bytes / block_bytes);
  const std::int64_t fitting = lesser(most_window_bytes / block_bytes, most_window_blocks);
  const auto width = static_cast<int>(greater(lesser(wanted, fitting), std::int64_t{1}));
  const Tally tally = reduce(backend, c.rows, Tally{}, Plus{}, [=] __device__(std::int64_t row) {
    const I length = c.length(static_cast<I>(row));
    return Tally{length, greater<I>(length - 1, 0) / width, a.length(static_cast<I>(row))};
  });
  if (tally.later_windows == 0)
    return {static_cast<int>(tally.longest_row), {}, tally.longest_row_of_a};

  Buffer<Window<I>> later(tally.later_windows, backend.device);
  auto counter = Buffer<unsigned long long>::zeros(1, backend.device);
  Window<I>* const windows = later.data();
  auto* const listed = counter.data();
  for_each(backend, c.rows, [=] __device__(std::int64_t row) {
    const I count = greater<I>(c.length(static_cast<I>(row)) - 1, 0) / width;
    if (count == 0) return;
    Window<I>* const own = windows + atomicAdd(listed, count);
    for (I k = 0; k < count; ++k) own[k] = {static_cast<I>(row), c.offsets[row] + (k + 1) * width};
  });
  return {width, std::move(later), tally.longest_row_of_a};
}

#define SPARSA_INSTANTIATE(I) \
  template Windows<I> cut_into_windows(Backend, Pattern<I>, Pattern<I>, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
