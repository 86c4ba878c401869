// A search by a whole team, which waits for memory a fifth as often as one by a single thread.
#pragma once

#include <cstdint>

#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

/// How many of 0, 1, ..., count - 1 are `before`, which holds for a prefix of them.
template <Index I, class Before>
__device__ I count_before(I count, Before before) {
  I passed = 0;
  for (I left = count; left > 0;) {
    const I stride = ceil_div<I>(left, FullTeam::size());
    const std::int64_t probe = std::int64_t{FullTeam::rank() + 1} * stride - 1;
    const I skipped =
        __popc(FullTeam::ballot(probe < left && before(static_cast<I>(passed + probe)))) * stride;
    passed += skipped;
    left = lesser<I>(left - skipped, stride - 1);
  }
  return passed;
}

}  // namespace sparsa::gpu
