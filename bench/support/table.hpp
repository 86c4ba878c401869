// Markdown tables, printed a row at a time.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sparsa::bench {

class Table {
 public:
  /// Prints the heading.
  Table(const std::string& title, std::vector<std::string> columns);

  /// Cells that are left out stay blank.
  void row(const std::vector<std::string>& cells) const;

 private:
  std::vector<std::string> columns_;
};

/// Three significant digits; "n/a" for NaN, which stands for a run that failed.
std::string figure(double value);

/// Of the values that are not NaN.
double geometric_mean(const std::vector<double>& values);

/// "web" for "suite/web.npz" or "web.mtx.xz".
std::string matrix_name(const std::filesystem::path& file);

}  // namespace sparsa::bench
