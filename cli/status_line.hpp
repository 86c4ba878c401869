// A line on stderr that says what is going on, and is gone afterwards. Only a terminal gets it.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace sparsa::cli {

class StatusLine {
 public:
  explicit StatusLine(std::string activity) : activity_(std::move(activity)) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  StatusLine(StatusLine&&) = delete;
  StatusLine& operator=(StatusLine&&) = delete;
  ~StatusLine() { erase(); }

  static bool has_terminal();

  /// Draws a bar, a few times a second and not for quick work. A fraction of 1 erases it.
  void update(double fraction, std::string_view detail = {});

  /// For work that cannot tell how far it is.
  void show() { draw(""); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{100};

  void draw(const std::string& bar);
  void erase();

  std::string activity_;
  Clock::time_point next_drawing_ = Clock::now() + interval;
  bool visible_ = false;
};

}  // namespace sparsa::cli
