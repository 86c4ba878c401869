#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace sparsa::cli {
namespace {

/// Stands for the rows or columns that are left out.
constexpr std::int64_t gap = -1;

/// All positions if there are at most `most`, and otherwise `each_end` from either end.
std::vector<std::int64_t> shown(std::int64_t count, std::int64_t most, std::int64_t each_end) {
  std::vector<std::int64_t> positions;
  for (std::int64_t k = 0; k < count; ++k) {
    if (count > most && k == each_end) {
      positions.push_back(gap);
      k = count - each_end;
    }
    positions.push_back(k);
  }
  return positions;
}

/// A matrix of any type, as far as printing goes.
struct Cells {
  std::int64_t nnz;
  bool complex;
  /// Empty where no entry is stored.
  std::function<std::optional<std::complex<double>>(std::int64_t, std::int64_t)> at;
};

template <Value T, Index I>
Cells cells_of(const Csr<T, I>& a) {
  return {a.nnz(), ComplexValue<T>, [&a](std::int64_t row, std::int64_t col) {
            const I* const last = a.indices() + a.offsets()[row + 1];
            const I* const found = std::lower_bound(a.indices() + a.offsets()[row], last, col);
            const bool stored = found != last && *found == col;
            return stored ? std::optional(a.values()[found - a.indices()]) : std::nullopt;
          }};
}

template <Value T>
Cells cells_of(const Dense<T>& a) {
  return {a.size(), ComplexValue<T>,
          [&a](std::int64_t row, std::int64_t col) { return a.view()(row, col); }};
}

std::string cell_text(const Cells& cells, std::int64_t row, std::int64_t col) {
  if (row == gap || col == gap) return "...";
  const auto value = cells.at(row, col);
  if (!value) return ".";
  return cells.complex ? fmt::format("{:.4g}{:+.4g}i", value->real(), value->imag())
                       : fmt::format("{:.6g}", value->real());
}

using Positions = std::vector<std::int64_t>;

void print_table(const Cells& cells, const Positions& rows, const Positions& cols) {
  std::vector<std::string> lines(rows.size() + 1);
  const auto label = [](std::int64_t k) { return k == gap ? "" : fmt::format("[{}]", k + 1); };
  const auto add_column = [&](std::string heading, const auto& text_of) {
    std::vector column{std::move(heading)};
    for (const std::int64_t row : rows) column.push_back(text_of(row));
    const std::size_t width = std::ranges::max(column, {}, &std::string::size).size();
    for (std::size_t k = 0; k < lines.size(); ++k) {
      lines[k] += fmt::format("{:>{}}", column[k], lines[k].empty() ? width : width + 2);
    }
  };
  add_column("", label);
  for (const std::int64_t col : cols) {
    add_column(label(col), [&](std::int64_t row) { return cell_text(cells, row, col); });
  }
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

std::vector<Record> entry_records(const Cells& cells, const Positions& rows,
                                  const Positions& cols) {
  std::vector<Record> entries;
  for (const std::int64_t row : rows) {
    for (const std::int64_t col : cols) {
      const auto value = row == gap || col == gap ? std::nullopt : cells.at(row, col);
      if (!value) continue;
      entries.push_back({{"row", row + 1}, {"col", col + 1}, {"value", value->real()}});
      if (cells.complex) entries.back().push_back({"imag", value->imag()});
    }
  }
  return entries;
}

void show(const FileHeader& header, const Cells& cells, const Settings& settings) {
  const Positions rows = shown(header.rows, 24, 6);
  const Positions cols = shown(header.cols, 12, cells.complex ? 2 : 3);
  Report report;
  report.add_shape("matrix", header.rows, header.cols, cells.nnz);
  report.add({{"entries", entry_records(cells, rows, cols)}});
  report.print(settings);
  if (!settings.json && !rows.empty() && !cols.empty()) print_table(cells, rows, cols);
}

}  // namespace

Exit run(const Print& job, const Settings& settings) {
  named_device(settings);
  MatrixFile file = open_matrix(job.file);
  const FileHeader header = file.header();
  NumberTypes(settings, {header}).call([&]<class T, class I> {
    if (header.dense) return show(header, cells_of(file.read<Dense<T>>()), settings);
    show(header, cells_of(file.read<Csr<T, I>>()), settings);
  });
  return Exit::done;
}

}  // namespace sparsa::cli
