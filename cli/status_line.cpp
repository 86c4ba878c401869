#include "status_line.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include <fmt/core.h>

namespace sparsa::cli {

bool StatusLine::has_terminal() { return isatty(STDERR_FILENO) != 0; }

void StatusLine::update(double fraction, std::string_view detail) {
  if (fraction >= 1) return erase();
  if (Clock::now() < next_drawing_) return;
  next_drawing_ = Clock::now() + interval;
  constexpr int width = 20;
  const std::string done(static_cast<int>(fraction * width), '#');
  draw(fmt::format("[{:<{}}] {:2}%{}", done, width, static_cast<int>(fraction * 100), detail));
}

void StatusLine::draw(const std::string& bar) {
  if (!has_terminal()) return;
  // Short enough never to wrap, since only the last row of the screen can be erased.
  fmt::print(stderr, "\r\x1b[K{:.50} {}", activity_, bar);
  visible_ = true;
}

void StatusLine::erase() {
  if (std::exchange(visible_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace sparsa::cli
