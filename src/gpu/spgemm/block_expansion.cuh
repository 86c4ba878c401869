// Spreads ranges of very different lengths evenly over the threads of a block.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/spgemm/team_expansion.cuh"

namespace sparsa::gpu::product {

/// As TeamExpansion, for a block whose size is a power of two. The sequence is mapped a section at
/// a time, and one that is a single section is mapped once for any number of walks.
template <Index I>
class BlockExpansion {
 public:
  static constexpr int lanes = FullTeam::size();

  /// 32 places of the sequence.
  struct alignas(8) Window {
    std::uint32_t starts;  ///< The places at which a segment starts.
    int segment_before;    ///< That of the place before the first.

    __device__ int last_segment() const { return segment_before + __popc(starts); }
  };

  /// Two windows and one source.
  static constexpr int bytes_per_thread = 2 * sizeof(Window) + sizeof(I);

  __device__ explicit BlockExpansion(std::byte* shared)
      : windows_(reinterpret_cast<Window*>(shared)),
        sources_(reinterpret_cast<I*>(windows_ + 2 * Block::size())) {}

  __device__ void assign(I first, std::uint32_t length) {
    __shared__ uint2 of_team[1024 / lanes];
    const std::uint32_t filled = FullTeam::ballot(length > 0);
    const std::uint32_t through = filled != 0 ? FullTeam::inclusive_sum(length) : 0;
    Block::sync();
    if (FullTeam::rank() == lanes - 1)
      of_team[FullTeam::index_in_block()] = {through, static_cast<unsigned>(__popc(filled))};
    Block::sync();
    const uint2 team =
        FullTeam::rank() < FullTeam::count_in_block() ? of_team[FullTeam::rank()] : uint2{};
    const bool is_earlier = FullTeam::rank() < FullTeam::index_in_block();
    size_ = FullTeam::reduce(team.x, Plus{});
    const std::uint32_t start =
        FullTeam::reduce(is_earlier ? team.x : 0, Plus{}) + through - length;
    own_segment_ = FullTeam::reduce(is_earlier ? team.y : 0, Plus{}) +
                   __popc(filled & bits_below(FullTeam::rank()));
    own_start_ = length > 0 ? start : UINT32_MAX;
    if (length > 0) sources_[own_segment_] = first - static_cast<I>(start);
    mapped_ = UINT32_MAX;
  }

  __device__ std::uint32_t size() const { return size_; }
  __device__ bool has_own_segment() const { return own_start_ != UINT32_MAX; }
  __device__ int own_segment() const { return own_segment_; }

  /// Calls `visit(items, windows)` on all threads for each chunk of the sequence. A chunk has
  /// `Items` items a thread, or half as many at the end. The threads' items i follow each other,
  /// and make up one window for each of the block's teams, from `windows[teams * i]` on.
  template <int Items, class Visit>
  __device__ void for_each_chunk(Visit visit) {
    for (std::uint32_t chunk = 0; chunk < size_; chunk += Items * Block::size()) {
      const std::uint32_t section = chunk & ~(section_size() - 1);
      if (section != mapped_) map_section(section);
      if (size_ - chunk > Items / 2U * Block::size()) {
        visit_chunk<Items>(chunk, visit);
      } else {
        visit_chunk<Items / 2>(chunk, visit);
      }
    }
  }

 private:
  __device__ static std::uint32_t section_size() { return 2U * lanes * Block::size(); }

  template <int Items, class Visit>
  __device__ void visit_chunk(std::uint32_t chunk, Visit visit) const {
    const Window* const windows = windows_ + (chunk - mapped_) / lanes;
    Item<I> items[Items];
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const Window window = windows[i * FullTeam::count_in_block() + FullTeam::index_in_block()];
      const std::uint32_t place = chunk + i * Block::size() + Block::rank();
      const int segment =
          window.segment_before + __popc(window.starts & bits_through(FullTeam::rank()));
      const std::uint32_t held = lesser(place, size_ - 1);
      items[i] = {place < size_, (window.starts >> FullTeam::rank() & 1U) != 0, segment, held,
                  sources_[segment] + static_cast<I>(held)};
    }
    visit(items, windows);
  }

  __device__ void map_section(std::uint32_t first) {
    mapped_ = first;
    Window* const mine = windows_ + 2 * Block::rank();
    if (size_ > section_size()) Block::sync();  // Another section may still be in use.
    mine[0].starts = mine[1].starts = 0;
    Block::sync();
    const std::uint32_t place = own_start_ - first;
    if (own_start_ >= first && place < section_size())
      atomicOr(&windows_[place / lanes].starts, 1U << (place % lanes));
    Block::sync();
    // Both counts are at most 1024, so one scan serves them.
    const std::uint32_t earlier = own_start_ < first ? 1U << 16 : 0;
    const Scan<std::uint32_t> scan =
        Block::scan<std::uint32_t>(earlier + __popc(mine[0].starts) + __popc(mine[1].starts));
    mine[0].segment_before = static_cast<int>((scan.total >> 16) + (scan.before & 0xFFFF)) - 1;
    mine[1].segment_before = mine[0].last_segment();
    Block::sync();
  }

  Window* windows_;
  I* sources_;
  std::uint32_t size_ = 0;
  std::uint32_t own_start_ = UINT32_MAX;
  int own_segment_ = 0;
  std::uint32_t mapped_ = UINT32_MAX;
};

}  // namespace sparsa::gpu::product
