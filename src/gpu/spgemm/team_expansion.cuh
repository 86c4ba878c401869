// Spreads ranges of very different lengths evenly over the lanes of a FullTeam.
#pragma once

#include <cstdint>

#include "gpu/spgemm/bits.cuh"

namespace sparsa::gpu::product {

/// One element of a sequence of ranges. Past the end, items repeat the last element, so that loads
/// need no branch.
template <Index I>
struct Item {
  bool exists;
  bool starts_segment;
  int segment;
  std::uint32_t place;  ///< In the sequence.
  I position;           ///< In the array that the ranges are of.
};

/// Each lane brings one range of an array. Those that are not empty, the segments, are laid end to
/// end, and the lanes then walk that sequence together. Lives in shared memory.
template <Index I>
class TeamExpansion {
 public:
  struct Sequence {
    const I* sources;
    std::uint32_t size;
    std::uint32_t own_start;  ///< UINT32_MAX if this lane's range is empty.
    int own_segment;

    /// Calls `visit(items)` on all lanes for each chunk of the sequence. Stops, with false, as soon
    /// as that returns false.
    template <int Items, class Visit>
    __device__ bool for_each_chunk(Visit visit) const {
      constexpr std::uint32_t lanes = FullTeam::size();
      int segment = -1;
      for (std::uint32_t window = 0; window < size;) {
        Item<I> items[Items];
#pragma unroll
        for (int i = 0; i < Items; ++i, window += lanes) {
          const std::uint32_t ahead = own_start - window;
          const std::uint32_t starts = FullTeam::reduce(ahead < lanes ? 1U << ahead : 0, BitOr{});
          const std::uint32_t place = window + FullTeam::rank();
          const int mine = segment + __popc(starts & bits_through(FullTeam::rank()));
          const std::uint32_t held = lesser(place, size - 1);
          items[i] = {place < size, (starts >> FullTeam::rank() & 1U) != 0, mine, held,
                      sources[mine] + static_cast<I>(held)};
          segment += __popc(starts);
        }
        if (!visit(items)) return false;
      }
      return true;
    }
  };

  __device__ Sequence assign(I first, std::uint32_t length) {
    const Scan<std::uint32_t> scan = FullTeam::scan(length);
    const int segment = __popc(FullTeam::ballot(length > 0) & bits_below(FullTeam::rank()));
    FullTeam::sync();
    if (length > 0) sources_[segment] = first - static_cast<I>(scan.before);
    FullTeam::sync();
    return {sources_, scan.total, length > 0 ? scan.before : UINT32_MAX, segment};
  }

 private:
  I sources_[FullTeam::size()];  // Added to a place in the sequence, gives the position.
};

}  // namespace sparsa::gpu::product
