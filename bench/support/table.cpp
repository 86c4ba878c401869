#include "support/table.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

namespace sparsa::bench {

Table::Table(const std::string& title, std::vector<std::string> columns)
    : columns_(std::move(columns)) {
  fmt::print("\n{}\n\n", title);
  row(columns_);
  std::vector<std::string> rule(columns_.size(), "--:");
  rule.front() = "---";
  row(rule);
}

void Table::row(const std::vector<std::string>& cells) const {
  fmt::print("| {:<18} |", cells.front());
  for (std::size_t i = 1; i < columns_.size(); ++i) {
    fmt::print(" {:>{}} |", i < cells.size() ? cells[i] : "",
               std::max<std::size_t>(columns_[i].size(), 6));
  }
  fmt::print("\n");
  std::fflush(stdout);
}

std::string figure(double value) {
  if (std::isnan(value)) return "n/a";
  const int decimals =
      value > 0 ? std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 4) : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

double geometric_mean(const std::vector<double>& values) {
  double log_sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    log_sum += std::log(value);
    ++count;
  }
  return std::exp(log_sum / count);
}

std::string matrix_name(const std::filesystem::path& file) {
  const std::string name = file.filename();
  return name.substr(0, name.find('.'));
}

}  // namespace sparsa::bench
