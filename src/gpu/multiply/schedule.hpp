// How the rows of a pattern are dealt to thread blocks, for products with any dense operand.
//
// A *tile* is a run of whole rows of about equal weight, counting entries and rows. Its entries fit
// in shared memory, except perhaps for the last row, which is then summed on its own. A row too
// long even for that is cut into *pieces* at the multiples of `piece_length` among the entries;
// each piece has a thread block, and a second launch adds their sums in order.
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

template <Index I>
struct Schedule {
  const Cut<I>* cuts;
  const I* piece_rows;  ///< The row of entry `p * piece_length`.
  std::int64_t tiles;
  std::int64_t piece_length;
  int pieces;  ///< Zero if no row is longer than a piece.

  SPARSA_HOST_DEVICE std::int64_t thread_blocks() const { return pieces + tiles; }
};

/// `capacity` entries fit in shared memory. Without an `analysis` the host waits for nothing.
template <Index I>
std::shared_ptr<const Schedule<I>> schedule_of(Backend backend, Pattern<I> a, int capacity,
                                               const detail::PatternAnalysis* analysis);

}  // namespace sparsa::gpu
