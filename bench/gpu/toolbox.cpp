// Times the products that never form the whole result on the GPU.

#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "gpu/toolbox_rows.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

struct Options {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> types{"f64"};
  std::vector<std::string> tables{"partial", "sampled"};
};

const char* title_of(const std::string& table) {
  return table == "partial" ? "Parts of a product: its time over theirs, their memory over its"
                            : "Sampled products by depth: cuSPARSE's time over sparsa's";
}

/// A row for each table.
template <Value T, Index I>
std::vector<Cells> measure(const std::filesystem::path& file, const Options& options) {
  const Csr<T, I> a = read<Csr<T, I>>(file).to(Device::gpu());
  std::vector<Cells> rows;
  for (const std::string& table : options.tables) {
    try {
      rows.push_back(table == "partial" ? partial_row(a) : sampled_row(a));
    } catch (const std::logic_error& error) {
      throw std::logic_error(fmt::format("{} of {}: {}", table, matrix_name(file), error.what()));
    }
  }
  return rows;
}

std::vector<Cells> measure(const std::filesystem::path& file, const std::string& type,
                           const Options& options) {
  if (type == "c128" || MatrixFile(file).header().field == Field::complex) {
    return measure<std::complex<double>, int>(file, options);
  }
  if (type == "i64") return measure<double, std::int64_t>(file, options);
  return type == "f32" ? measure<float, int>(file, options) : measure<double, int>(file, options);
}

void print(const std::string& title, const Options& options, const std::vector<Cells>& rows) {
  std::vector<std::string> columns{"matrix"};
  for (const Cell& cell : rows.front()) columns.push_back(cell.column);
  const Table table(title, columns);
  std::vector<std::vector<double>> of_column(rows.front().size());
  for (std::size_t r = 0; r < rows.size(); ++r) {
    std::vector<std::string> cells{matrix_name(options.files[r])};
    for (std::size_t c = 0; c < of_column.size(); ++c) {
      cells.push_back(figure(of_column[c].emplace_back(rows[r][c].value)));
    }
    table.row(cells);
  }
  std::vector<std::string> means{"geometric mean"};
  for (const auto& values : of_column) means.push_back(figure(geometric_mean(values)));
  table.row(means);
}

int run(int argc, char** argv) {
  CLI::App app("Times masked, top-k and sampled products on the GPU");
  Options options;
  app.add_option("matrices", options.files)->required()->check(CLI::ExistingFile);
  app.add_option("--type", options.types, "A complex file is always read as c128")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"f32", "f64", "c128", "i64"}));
  app.add_option("--table", options.tables)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector(options.tables)));
  CLI11_PARSE(app, argc, argv);
  for (const std::string& type : options.types) {
    std::vector<std::vector<Cells>> tables(options.tables.size());
    for (const std::filesystem::path& file : options.files) {
      const std::vector<Cells> rows = measure(file, type, options);
      for (std::size_t t = 0; t < tables.size(); ++t) tables[t].push_back(rows[t]);
    }
    for (std::size_t t = 0; t < tables.size(); ++t) {
      print(fmt::format("{} ({}, {})", title_of(options.tables[t]), type, Device::gpu().model()),
            options, tables[t]);
    }
  }
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
