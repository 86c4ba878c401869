#include "gpu/multiply/schedule.hpp"

#include <algorithm>

#include "core/block_rows.hpp"
#include "core/instantiate.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/primitives/reduce.cuh"

namespace sparsa::gpu {
namespace {

constexpr std::int64_t most_pieces = 2048;

template <Index I>
struct OwnedSchedule : Schedule<I> {
  Buffer<Cut<I>> storage;
};

/// Leaves room for the row that runs over the end of a tile, and gives each multiprocessor of the
/// GPU some tiles of a small matrix.
template <Index I>
std::int64_t tile_weight(Device device, Pattern<I> a, std::int64_t capacity) {
  const std::int64_t typical_row = a.nnz / a.rows;
  const std::int64_t most = capacity - std::min(typical_row, capacity / 4);
  const std::int64_t tiles_to_fill_gpu = std::int64_t{4} * properties(device.id()).multiprocessors;
  return std::clamp((std::int64_t{a.nnz} + a.rows) / tiles_to_fill_gpu, ceil_div(capacity, 8),
                    most);
}

template <Index I>
I longest_row(Backend backend, Pattern<I> a) {
  return reduce(backend, a.rows, I{0}, Max{},
                [=] __device__(std::int64_t row) { return a.length(static_cast<I>(row)); });
}

template <Index I>
OwnedSchedule<I> make_schedule(Backend backend, Pattern<I> a, std::int64_t capacity, bool kept) {
  const std::int64_t weight = tile_weight(backend.device, a, capacity);
  const std::int64_t tiles = ceil_div(std::int64_t{a.nnz} + a.rows, weight);
  const std::int64_t piece_length = round_up(greater(2 * capacity, a.nnz / most_pieces), capacity);
  const bool has_pieces = a.nnz > piece_length && (!kept || longest_row(backend, a) > piece_length);
  const int pieces = has_pieces ? static_cast<int>(ceil_div<std::int64_t>(a.nnz, piece_length)) : 0;

  Buffer<Cut<I>> storage(tiles + 1 + ceil_div(pieces, 2), backend.device);
  Cut<I>* const cuts = storage.data();
  I* const piece_rows = reinterpret_cast<I*>(cuts + tiles + 1);
  for_each(backend, pieces + tiles + 1, [=] __device__(std::int64_t k) {
    if (k < pieces) {
      piece_rows[k] = segment_of(a.offsets, I{0}, a.rows, k * piece_length);
    } else {
      const I row = first_row_from(a, (k - pieces) * weight);
      cuts[k - pieces] = {row, a.offsets[row]};
    }
  });
  return {{cuts, piece_rows, tiles, piece_length, pieces}, std::move(storage)};
}

}  // namespace

template <Index I>
std::shared_ptr<const Schedule<I>> schedule_of(Backend backend, Pattern<I> a, int capacity,
                                               const detail::PatternAnalysis* analysis) {
  return detail::analyse<OwnedSchedule<I>>(analysis, backend.device, [&](Device home) {
    return make_schedule(Backend{home}, a, capacity, analysis != nullptr);
  });
}

#define SPARSA_INSTANTIATE(I)                                                       \
  template std::shared_ptr<const Schedule<I>> schedule_of(Backend, Pattern<I>, int, \
                                                          const detail::PatternAnalysis*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
