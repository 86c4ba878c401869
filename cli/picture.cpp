#include "picture.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace sparsa::cli {
namespace {

__extension__ using Product = __int128;

/// The dots for one side. That of a very thin matrix is stretched, so that it can be seen.
std::int64_t dots_for(std::int64_t side, std::int64_t other_side, int size, int dot_length) {
  constexpr double thinnest = 1.0 / 8;
  const auto longer = static_cast<double>(std::max({side, other_side, std::int64_t{1}}));
  const double share = std::max(static_cast<double>(side) / longer, thinnest);
  return std::max<std::int64_t>(std::lround(share * size / dot_length), 1);
}

std::string repeated(const char* piece, std::int64_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

}  // namespace

Picture::Axis::Axis(std::int64_t lines, std::int64_t most_dots)
    : count(std::max<std::int64_t>(lines, 1)),
      cells(std::min(count, most_dots)),
      dots_a_cell(most_dots / cells) {}

std::int64_t Picture::Axis::cell_of(std::int64_t line) const {
  std::int64_t scaled = 0;
  if (!__builtin_mul_overflow(line, cells, &scaled)) return scaled / count;  // Much quicker.
  return static_cast<std::int64_t>(Product{line} * cells / count);
}

std::int64_t Picture::Axis::lines_in(std::int64_t cell) const {
  const auto start = [&](std::int64_t k) { return (Product{k} * count + cells - 1) / cells; };
  return static_cast<std::int64_t>(start(cell + 1) - start(cell));
}

Picture::Picture(std::int64_t rows, std::int64_t cols, int size, int dot_height)
    : down_(rows, dots_for(rows, cols, size, dot_height)),
      across_(cols, dots_for(cols, rows, size, 1)),
      counts_(down_.cells * across_.cells) {}

// The scale is logarithmic, from one entry in the largest cell up to the fullest, because the
// densities in a graph span many powers of ten.
std::vector<std::uint8_t> Picture::shades(int darkest) const {
  const auto largest_cell =
      static_cast<double>(down_.lines_in(0)) * static_cast<double>(across_.lines_in(0));
  std::vector<float> weights(counts_.size());
  for (std::int64_t k = 0; k < std::ssize(counts_); ++k) {
    if (counts_[k] == 0) continue;
    const double area = static_cast<double>(down_.lines_in(k / across_.cells)) *
                        static_cast<double>(across_.lines_in(k % across_.cells));
    weights[k] = std::log(std::min(static_cast<double>(counts_[k]) / area, 1.0) * largest_cell);
  }
  const float heaviest = std::ranges::max(weights);

  std::vector<std::uint8_t> dots(width() * height());
  for (std::int64_t k = 0; k < std::ssize(dots); ++k) {
    const std::int64_t cell =
        k / width() / down_.dots_a_cell * across_.cells + k % width() / across_.dots_a_cell;
    const float share = heaviest > 0 ? weights[cell] / heaviest : 1;
    if (counts_[cell] > 0) dots[k] = 1 + std::lround(share * static_cast<float>(darkest - 1));
  }
  return dots;
}

std::string Picture::text() const {
  constexpr std::array marks{" ", "·", "░", "▒", "▓", "█"};
  const std::vector<std::uint8_t> dots = shades(marks.size() - 1);
  std::string lines = "┌" + repeated("─", width()) + "┐\n";
  for (std::int64_t row = 0; row < height(); ++row) {
    lines += "│";
    for (std::int64_t col = 0; col < width(); ++col) lines += marks.at(dots[row * width() + col]);
    lines += "│\n";
  }
  return lines + "└" + repeated("─", width()) + "┘\n";
}

std::string Picture::png() const {
  using Colour = std::array<std::uint8_t, 3>;
  constexpr Colour lightest{150, 190, 230};
  constexpr Colour darkest{8, 24, 88};
  constexpr int last_shade = 254;
  constexpr std::uint8_t frame = 255;
  std::array<Colour, 256> palette{};
  palette.front() = {255, 255, 255};
  palette[frame] = {160, 160, 160};
  for (int shade = 1; shade <= last_shade; ++shade) {
    for (int c = 0; c < 3; ++c) {
      palette[shade][c] = lightest[c] + (darkest[c] - lightest[c]) * (shade - 1) / (last_shade - 1);
    }
  }

  const std::vector<std::uint8_t> dots = shades(last_shade);
  std::vector<std::uint8_t> pixels((width() + 2) * (height() + 2), frame);
  for (std::int64_t row = 0; row < height(); ++row) {
    std::copy_n(&dots[row * width()], width(), &pixels[(row + 1) * (width() + 2) + 1]);
  }

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width() + 2;
  image.height = height() + 2;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.flags = PNG_IMAGE_FLAG_FAST;
  image.colormap_entries = palette.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, 0);
  if (!png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, &palette)) {
    throw std::runtime_error(std::string("cannot make the picture: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace sparsa::cli
