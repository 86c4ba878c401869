#include "core/describe.hpp"

#include <array>

#include <fmt/format.h>

namespace sparsa {

std::string describe_bytes(double bytes) {
  if (bytes < 1000) return fmt::format("{} bytes", bytes);
  constexpr std::array units{"kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 1e6 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.2f} {}", bytes / 1000, units[unit]);
}

std::string describe_shape(std::int64_t rows, std::int64_t cols) {
  return fmt::format("{} x {}", rows, cols);
}

}  // namespace sparsa
