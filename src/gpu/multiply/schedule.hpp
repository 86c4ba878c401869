// How the rows of a pattern are dealt to thread blocks, for products with any dense operand.
//
// A *tile* is a run of whole rows of about equal weight, counting entries and rows. Its entries fit
// in shared memory, except perhaps for the last row, which is then summed on its own. A row too
// long even for that is cut into *pieces* at the multiples of `piece_length` among the entries;
// each piece has a thread block, and the last of a row to finish adds their sums in order.
#pragma once

#include <cstdint>
#include <memory>

#include <sparsa/buffer.hpp>
#include <sparsa/pattern_analysis.hpp>

#include "core/backend.hpp"
#include "core/native.hpp"

namespace sparsa::gpu {

/// Where a tile starts.
template <Index I>
struct alignas(2 * sizeof(I)) Cut {
  I row;
  I entry;
};

inline constexpr int whole_row = -1;

/// Entries of one row, which all the threads of a block sum together.
template <Index I>
struct alignas(16) LongRow {
  I row;
  I begin;
  I end;
  int piece;  ///< Its place among the pieces, or `whole_row`.

  SPARSA_HOST_DEVICE bool empty() const { return begin == end; }
};

template <Index I>
struct Schedule {
  const Cut<I>* cuts;        ///< Null if each thread block finds its own.
  const LongRow<I>* pieces;  ///< In order, perhaps with empty ones between the rows.
  std::int64_t tiles;
  int tile_weight;
  int piece_count;
  I piece_length;

  SPARSA_HOST_DEVICE std::int64_t thread_blocks() const { return piece_count + tiles; }
};

/// What the pieces of a product write. The counters are zero before and after it.
struct PieceWorkspace {
  Buffer<std::byte> sums;
  Buffer<int> finished;  ///< For each piece that starts a row, and each slab of columns.
};

/// The kernel for one column takes tiles of another size than the one for several.
enum class Columns : std::uint8_t { one, several };

template <Index I>
struct OwnedSchedule : Schedule<I> {
  Buffer<LongRow<I>> storage;  ///< The pieces, and then the cuts.
  /// An owner's, for products with one column on its own stream.
  mutable PieceWorkspace workspace;
};

struct TileSize {
  int capacity;  ///< The entries that fit in shared memory.
  Columns columns;
  std::size_t sum_bytes;  ///< Of one piece and one column.
};

/// Without an `analysis` the host waits for nothing, and a small matrix costs no launch.
template <Index I>
std::shared_ptr<const OwnedSchedule<I>> schedule_of(Backend backend, Pattern<I> a, TileSize size,
                                                    const detail::PatternAnalysis* analysis);

}  // namespace sparsa::gpu
