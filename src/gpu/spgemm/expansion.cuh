// Spreads ranges of very different lengths evenly over a team's threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/runtime/team.cuh"

namespace sparsa::gpu::product {

SPARSA_HOST_DEVICE constexpr std::uint32_t expansion_bytes(int threads, int index_bytes) {
  return threads * index_bytes + (threads + max_team_size) * 4;
}

/// Each thread brings one range of an array. The ranges that are not empty, the segments, are laid
/// end to end, and the threads then walk that sequence together.
template <class AnyTeam, Index I>
class Expansion {
 public:
  static constexpr int no_segment = INT32_MAX;

  struct Item {
    int segment;  ///< `no_segment` past the end.
    I position;   ///< In the array.

    __device__ explicit operator bool() const { return segment != no_segment; }
  };

  __device__ explicit Expansion(std::byte* shared)
      : sources_(reinterpret_cast<I*>(shared)),
        starts_(reinterpret_cast<std::uint32_t*>(sources_ + AnyTeam::size())) {}

  /// Returns the segment that this thread's range became.
  __device__ int assign(I first, std::uint32_t length) {
    constexpr std::uint64_t one_segment = std::uint64_t{1} << 32;
    const Scan<std::uint64_t> scan = AnyTeam::scan(length > 0 ? one_segment + length : 0);
    const auto segment = static_cast<int>(scan.before >> 32);
    const auto start = static_cast<std::uint32_t>(scan.before);
    size_ = static_cast<std::uint32_t>(scan.total);
    AnyTeam::sync();
    if (length > 0) {
      starts_[segment] = start;
      sources_[segment] = first - static_cast<I>(start);
    }
    if (AnyTeam::rank() < lanes) starts_[(scan.total >> 32) + AnyTeam::rank()] = UINT32_MAX;
    AnyTeam::sync();
    return length > 0 ? segment : no_segment;
  }

  /// Where a segment starts in the sequence; UINT32_MAX for the one after the last.
  __device__ std::uint32_t start(int segment) const { return starts_[segment]; }

  /// Calls `visit(items, end)` on all threads for each chunk of the sequence, until it returns
  /// false. A thread's items ascend, and the chunk stops short of `end`.
  template <int Items, class Visit>
  __device__ void for_each_chunk(Visit visit) const {
    const int lane = FullTeam::rank();
    const std::uint32_t chunk_size = AnyTeam::size() * Items;
    int next = 0;  // The first segment that starts at `window` or later.
    for (std::uint32_t chunk = 0; chunk < size_; chunk += chunk_size) {
      std::uint32_t window = chunk + (AnyTeam::rank() - lane) * Items;
      if (AnyTeam::size() > lanes) next = skip_to(window, next);
      Item items[Items];
#pragma unroll
      for (int i = 0; i < Items; ++i, window += lanes) {
        const std::uint32_t ahead = starts_[next + lane] - window;
        const std::uint32_t starts = FullTeam::reduce_or(ahead < lanes ? 1U << ahead : 0);
        const int segment = next + __popc(starts << (lanes - 1 - lane)) - 1;
        next += __popc(starts);
        items[i] = {no_segment, 0};
        if (window + lane < size_)
          items[i] = {segment, sources_[segment] + static_cast<I>(window + lane)};
      }
      if (!visit(items, chunk + chunk_size)) return;
    }
  }

 private:
  static constexpr int lanes = FullTeam::size();

  __device__ int skip_to(std::uint32_t window, int next) const {
    for (int passed = lanes; passed == lanes; next += passed) {
      passed = __popc(FullTeam::ballot(starts_[next + FullTeam::rank()] < window));
    }
    return next;
  }

  I* sources_;  // Added to a place in the sequence, gives the position in the array.
  std::uint32_t* starts_;
  std::uint32_t size_ = 0;
};

}  // namespace sparsa::gpu::product
