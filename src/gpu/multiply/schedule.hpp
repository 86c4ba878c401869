// How the rows of a pattern are dealt to thread blocks, for products with any dense operand.
//
// A *tile* is a run of whole rows of about equal weight, counting entries and rows. Its entries fit
// in shared memory, except perhaps for the last row, which is then summed on its own. A row too
// long even for that is cut into *pieces* at the multiples of `piece_length` among the entries;
// each piece has a thread block, and a second launch adds their sums in order.
#pragma once

#include <cstdint>
#include <limits>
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
  const Cut<I>* cuts;
  const LongRow<I>* pieces;  ///< In order, perhaps with empty ones between the rows.
  std::int64_t tiles;
  int piece_count;
  I piece_length;
  I longest_cut_row;  ///< At most.

  SPARSA_HOST_DEVICE std::int64_t thread_blocks() const { return piece_count + tiles; }

  /// Leaves every row to its tile.
  void drop_pieces() {
    piece_count = 0;
    piece_length = std::numeric_limits<I>::max();
  }
};

/// `capacity` entries fit in shared memory. Without an `analysis` the host waits for nothing.
template <Index I>
std::shared_ptr<const Schedule<I>> schedule_of(Backend backend, Pattern<I> a, int capacity,
                                               const detail::PatternAnalysis* analysis);

}  // namespace sparsa::gpu
