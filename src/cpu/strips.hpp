// A parallel loop over a dense matrix that hands out short runs of elements, which vectorise.
#pragma once

#include <cstdint>

#include "core/lines.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {

struct Strip {
  static constexpr int capacity = 128;

  std::int64_t line;
  std::int64_t first;
  int size;

  /// Calls `body(slot, position)` for each element, where `slot < capacity`.
  template <class Body>
  void each(Body body) const {
    for (int slot = 0; slot < size; ++slot) body(slot, first + slot);
  }
};

/// Calls `body(strip)` for strips that cover the lines. Crossed lines go in tiles that fit a cache.
template <class Body>
void for_each_strip(Backend, Lines lines, Body body) {
  const std::int64_t height = lines.crossed ? 64 : 1;
  const std::int64_t width = lines.crossed ? 32 : Strip::capacity;
  const std::int64_t across = ceil_div(lines.length, width);
  const std::int64_t tiles = ceil_div(lines.count, height) * across;
  if (tiles == 0) return;
  const int parts = part_count(lines.count * lines.length);
  for_each_part(tiles, parts, [&](int, std::int64_t first_tile, std::int64_t last_tile) {
    std::int64_t top = first_tile / across * height;
    std::int64_t left = first_tile % across * width;
    for (std::int64_t tile = first_tile; tile < last_tile; ++tile) {
      const int size = static_cast<int>(lesser(width, lines.length - left));
      for (std::int64_t line = top; line < lesser(top + height, lines.count); ++line) {
        body(Strip{line, left, size});
      }
      left += width;
      if (left < lines.length) continue;
      left = 0;
      top += height;
    }
  });
}

}  // namespace sparsa::cpu
