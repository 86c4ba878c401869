// The layout of a prepared scalar matrix, which moves few bytes and needs no shared memory.
//
// A *slice* is the neighbouring rows that one team sums. A short row has one lane, and a longer one
// deals its entries in turn to several. At each *step* the lanes that have an entry left take one,
// and those lie side by side in memory, without padding.
//
// Columns are stored as offsets from the slice's base, in 16 bits where they fit. A row that has
// the columns of the row before it (several unknowns a node), or each of them plus one (a stencil),
// stores none and reads those of its *leader*.
#pragma once

#include <cstdint>
#include <optional>

#include <sparsa/buffer.hpp>

#include "core/backend.hpp"
#include "core/native.hpp"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

inline constexpr int slice_threads = 256;
inline constexpr int slices_per_block = slice_threads / max_team_size;

/// The masks have a bit for each lane.
struct alignas(16) Slice {
  std::int32_t first_row;
  std::int32_t first_value;  ///< As in CSR: a slice only reorders its own values.
  std::int32_t first_word;   ///< Of its offsets.
  std::int32_t base;
  std::uint32_t heads;    ///< The first lane of each row, and the lanes that have none.
  std::uint32_t leaders;  ///< The lanes that store their offsets.
  std::uint32_t shifted;  ///< The heads of rows that lie one column right of the row before.
  std::uint8_t rows;
  bool wide;  ///< Whether offsets have 32 bits.
};

/// Everything but the values.
struct SlicedPattern {
  Buffer<Slice> slices;
  Buffer<std::uint8_t> steps;  ///< For each lane of each slice.
  Buffer<std::uint32_t> words;
  /// Rows too long for a slice, in any order. A thread block reads each from the plain rows.
  Buffer<std::int32_t> long_rows;
  int long_row_count;
};

/// Empty if a row is so long that one thread block would hold up the product.
template <Index I>
std::optional<SlicedPattern> cut_into_slices(Backend backend, Pattern<I> a);

/// What a lane does in its slice.
struct SliceLane {
  std::uint32_t through;  ///< This lane and those below it.
  int row;                ///< Counted from the slice's first.
  int head;
  int lanes;  ///< Of its row.

  __device__ explicit SliceLane(std::uint32_t heads)
      : through(~std::uint32_t{0} >> (FullTeam::size() - 1 - FullTeam::rank())) {
    const std::uint32_t later = heads & ~through;
    row = __popc(heads & through) - 1;
    head = last_of(heads & through);
    lanes = (later == 0 ? FullTeam::size() : __ffs(later) - 1) - head;
  }

  /// Among the lanes of its row.
  __device__ int rank() const { return FullTeam::rank() - head; }
  __device__ int shift(const Slice& slice) const { return __popc(slice.shifted & through); }
  __device__ int leader(const Slice& slice) const {
    return last_of(slice.heads & slice.leaders & through) + rank();
  }

 private:
  __device__ static int last_of(std::uint32_t lanes) { return FullTeam::size() - 1 - __clz(lanes); }
};

/// Where a lane's entry is among the values and among the offsets. If there is none, the places are
/// at most one past the slice's last, and the arrays have room for that.
struct SliceEntry {
  bool exists;
  std::uint32_t value;
  std::uint32_t offset;
};

/// Gives the entries of a lane, step by step. All the lanes of the team make each call.
class SliceWalk {
 public:
  __device__ SliceWalk(const Slice& slice, const SliceLane& lane, int steps)
      : steps_left_(steps),
        below_(lane.through >> 1),
        leaders_(slice.leaders),
        below_leader_(slice.leaders & ((1U << lane.leader(slice)) - 1)),
        values_(slice.first_value),
        offsets_(static_cast<std::uint32_t>(slice.first_word) * (slice.wide ? 1 : 2)) {}

  __device__ bool goes_on() const { return FullTeam::any(steps_left_ > 0); }

  __device__ SliceEntry next() {
    const bool exists = steps_left_-- > 0;
    const std::uint32_t active = FullTeam::ballot(exists);
    const SliceEntry entry{exists, values_ + __popc(active & below_),
                           offsets_ + __popc(active & below_leader_)};
    values_ += __popc(active);
    offsets_ += __popc(active & leaders_);
    return entry;
  }

 private:
  int steps_left_;
  std::uint32_t below_;
  std::uint32_t leaders_;
  std::uint32_t below_leader_;
  std::uint32_t values_;
  std::uint32_t offsets_;
};

/// Calls `body(entry, k)` for each entry of the calling lane, which is entry k of the plain rows.
template <Index I, class Body>
__device__ void for_each_sliced(Pattern<I> a, const Slice& slice, const SliceLane& lane, int steps,
                                Body body) {
  std::int64_t k = steps > 0 ? a.offsets[slice.first_row + lane.row] + lane.rank() : 0;
  for (SliceWalk walk(slice, lane, steps); walk.goes_on(); k += lane.lanes) {
    const SliceEntry entry = walk.next();
    if (entry.exists) body(entry, k);
  }
}

}  // namespace sparsa::gpu
