// The quick way through entry lines, which knows only what programs usually write.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include <sparsa/types.hpp>

namespace sparsa::io {

/// The shape of a line, and where its entry goes.
template <RealValue R>
struct Slot {
  int index_count;
  int number_count;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t* row;
  std::int64_t* col;
  R* numbers;

  void advance(std::ptrdiff_t entries) {
    row += entries;
    col += entries;
    numbers += entries * number_count;
  }
};

/// Where words start in a text.
using Words = std::span<const std::uint32_t>;

/// Words and indices are written in whole vectors, so their arrays need so many more elements.
inline constexpr int spare_room = 32;

/// `text` comes from Chunks.
Words find_words(std::string_view text, std::uint32_t* room);

/// Parses the lines from `line` on, which have these `words`, for as long as they are plain. Moves
/// `words` and `slot` past them, and returns the start of the line after them.
template <RealValue R>
const char* parse_plain_lines(std::string_view text, const char* line, Words& words, Slot<R>& slot);

}  // namespace sparsa::io
