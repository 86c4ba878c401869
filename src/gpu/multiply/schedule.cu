#include "gpu/multiply/schedule.hpp"

#include <algorithm>
#include <vector>

#include "core/block_rows.hpp"
#include "core/instantiate.hpp"
#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {
namespace {

constexpr std::int64_t most_pieces = 2048;

/// Even if a matrix this small is all one row, a single thread block gets through it quickly.
constexpr std::int64_t most_weight_without_pieces = 1 << 17;

/// An owner keeps one result of each type.
template <Index I>
struct OneColumnSchedule : OwnedSchedule<I> {};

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

/// The piece that starts at entry `cut`, if its row is cut. A row's first piece also has the
/// entries before that.
template <Index I>
__device__ LongRow<I> piece_at(const Pattern<I>& a, int piece, std::int64_t length) {
  const std::int64_t cut = piece * length;
  const I row = segment_of(a.offsets, I{0}, a.rows, cut);
  if (a.length(row) <= length) return {};
  return {row, a.offsets[row] > cut - length ? a.offsets[row] : static_cast<I>(cut),
          static_cast<I>(lesser(cut + length, a.offsets[row + 1])), piece};
}

/// Most patterns have no pieces at all, and so need no workspace. Waits for the device.
template <Index I>
void remove_empty_pieces(OwnedSchedule<I>& schedule) {
  const Device device = schedule.storage.device();
  std::vector<LongRow<I>> pieces(schedule.piece_count);
  copy(schedule.pieces, device, pieces.data(), Device::cpu(), schedule.piece_count);
  std::erase_if(pieces, [](const LongRow<I>& piece) { return piece.empty(); });
  schedule.piece_count = 0;
  for (LongRow<I>& piece : pieces) piece.piece = schedule.piece_count++;
  copy(pieces.data(), Device::cpu(), schedule.storage.data(), device, schedule.piece_count);
}

template <Index I>
OwnedSchedule<I> make_schedule(Backend backend, Pattern<I> a, std::int64_t capacity, bool lasts) {
  const std::int64_t weight = tile_weight(backend.device, a, capacity);
  const std::int64_t tiles = ceil_div(std::int64_t{a.nnz} + a.rows, weight);
  if (!lasts && std::int64_t{a.nnz} + a.rows <= most_weight_without_pieces)
    return {{nullptr, nullptr, tiles, static_cast<int>(weight), 0, a.nnz}, {}, {}};
  const std::int64_t length = round_up(greater(2 * capacity, a.nnz / most_pieces), capacity);
  const int count = a.nnz > length ? static_cast<int>(ceil_div<std::int64_t>(a.nnz, length)) : 0;

  Buffer<LongRow<I>> storage(count + tiles / 2 + 1, backend.device);
  LongRow<I>* const pieces = storage.data();
  auto* const cuts = reinterpret_cast<Cut<I>*>(pieces + count);
  for_each(backend, count + tiles + 1, [=] __device__(std::int64_t k) {
    if (k < count) {
      pieces[k] = piece_at(a, static_cast<int>(k), length);
    } else {
      const I row = first_row_from(a, (k - count) * weight);
      cuts[k - count] = {row, a.offsets[row]};
    }
  });
  return {{cuts, pieces, tiles, static_cast<int>(weight), count, static_cast<I>(length)},
          std::move(storage),
          {}};
}

}  // namespace

template <Index I>
std::shared_ptr<const OwnedSchedule<I>> schedule_of(Backend backend, Pattern<I> a, TileSize size,
                                                    const detail::PatternAnalysis* analysis) {
  const auto make = [&](Device home) {
    OwnedSchedule<I> schedule = make_schedule(Backend{home}, a, size.capacity, analysis != nullptr);
    if (analysis == nullptr) return schedule;
    remove_empty_pieces(schedule);
    if (size.columns == Columns::one) {
      schedule.workspace = {
          {static_cast<std::int64_t>(schedule.piece_count * size.sum_bytes), home},
          Buffer<int>::zeros(schedule.piece_count, home)};
    }
    return schedule;
  };
  if (size.columns == Columns::several)
    return detail::analyse<OwnedSchedule<I>>(analysis, backend.device, make);
  return detail::analyse<OneColumnSchedule<I>>(
      analysis, backend.device, [&](Device home) { return OneColumnSchedule<I>{make(home)}; });
}

#define SPARSA_INSTANTIATE(I)                                                                 \
  template std::shared_ptr<const OwnedSchedule<I>> schedule_of(Backend, Pattern<I>, TileSize, \
                                                               const detail::PatternAnalysis*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
