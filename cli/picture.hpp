// A picture of a pattern: the entries are counted in a grid of cells, and each cell is shaded by
// how full it is.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sparsa::cli {

class Picture {
 public:
  /// The longer side has `size` dots at most. A dot is `dot_height` times as high as it is wide.
  Picture(std::int64_t rows, std::int64_t cols, int size, int dot_height);

  void add(std::int64_t row, std::int64_t col) {
    ++counts_[down_.cell_of(row) * across_.cells + across_.cell_of(col)];
  }

  std::int64_t width() const { return across_.dots(); }
  std::int64_t height() const { return down_.dots(); }

  /// Lines of characters in a frame.
  std::string text() const;
  /// The bytes of a PNG file, with a frame of one pixel.
  std::string png() const;

 private:
  /// Several rows share a cell, or else a row is a cell of several dots.
  struct Axis {
    Axis(std::int64_t lines, std::int64_t most_dots);

    std::int64_t cell_of(std::int64_t line) const;
    std::int64_t lines_in(std::int64_t cell) const;
    std::int64_t dots() const { return cells * dots_a_cell; }

    std::int64_t count;
    std::int64_t cells;
    std::int64_t dots_a_cell;
  };

  /// For each dot, row by row: 0 if it is empty, and else from 1 to `darkest`.
  std::vector<std::uint8_t> shades(int darkest) const;

  Axis down_;
  Axis across_;
  std::vector<std::int64_t> counts_;
};

}  // namespace sparsa::cli
