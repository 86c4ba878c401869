// Times products with dense operands, and conversions, beside cuSPARSE's fastest algorithm. Every
// result is compared with cuSPARSE's first.

#include <algorithm>
#include <filesystem>
#include <regex>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "gpu/dense_operations.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

struct Options {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> types{"f64"};
  std::string only;
  bool each_matrix = false;
};

struct Measurement {
  std::string matrix;
  Times times;

  double ratio() const { return times.peer / times.ours; }
};

struct Series {
  std::string operation;
  std::vector<Measurement> measurements;
};

/// Adds one matrix to each operation's series.
template <Value T>
void measure(const std::filesystem::path& file, const std::string& only, std::vector<Series>& all) {
  const Csr<T> a = read<Csr<T>>(file).to(Device::gpu());
  const std::vector<Operation<T>> operations = all_operations<T>();
  all.resize(operations.size());
  for (std::size_t k = 0; k < operations.size(); ++k) {
    const auto& [name, race] = operations[k];
    if (!std::regex_search(name, std::regex(only))) continue;
    all[k].operation = name;
    try {
      if (const auto times = race(a)) all[k].measurements.push_back({matrix_name(file), *times});
    } catch (const OutOfMemory& error) {
      fmt::print(stderr, "skipped {} of {}: {}\n", name, matrix_name(file), error.what());
    } catch (const std::logic_error& error) {
      throw std::logic_error(fmt::format("{} of {}: {}", name, matrix_name(file), error.what()));
    }
  }
}

void print_each_matrix(const Series& series) {
  const Table table(series.operation, {"matrix", "sparsa ms", "cuSPARSE ms", "ratio", "floor ms"});
  for (const Measurement& one : series.measurements) {
    table.row({one.matrix, figure(one.times.ours), figure(one.times.peer), figure(one.ratio()),
               figure(one.times.floor)});
  }
}

std::vector<std::string> summary(const Series& series) {
  const auto mean = [&](auto of) {
    std::vector<double> values(series.measurements.size());
    std::ranges::transform(series.measurements, values.begin(), of);
    return figure(geometric_mean(values));
  };
  const Measurement worst = std::ranges::min(series.measurements, {}, [](const Measurement& m) {
    return std::isnan(m.ratio()) ? INFINITY : m.ratio();
  });
  return {series.operation,
          mean(&Measurement::ratio),
          mean([](const Measurement& m) { return m.times.ours / m.times.floor; }),
          mean([](const Measurement& m) { return m.times.peer / m.times.floor; }),
          figure(worst.ratio()),
          worst.matrix};
}

template <Value T>
void print_cost_of_preparing(const std::vector<std::filesystem::path>& files) {
  const Device gpu = Device::gpu();
  const Table table("The cost of prepare, in plain products, and its memory over the matrix's",
                    {"matrix", "prepare", "refresh", "memory", "transpose too", "its memory"});
  for (const std::filesystem::path& file : files) {
    if (!ComplexValue<T> && MatrixFile(file).header().field == Field::complex) continue;
    const Csr<T> a = read<Csr<T>>(file).to(gpu);
    Vector<T> x(a.cols(), T(1), gpu);
    Vector<T> y(a.rows(), T(1), gpu);
    const double product = time_of([&] { multiply(1, a, x, 0, y); });
    const auto both_ways = [&] {
      Prepared<T> made = prepare(a);
      multiply(1, made.transpose(), y, 0, x);
      return made;
    };
    Prepared<T> prepared = prepare(a);
    table.row({matrix_name(file), figure(median_time(gpu, [&] { prepare(a); }) / product),
               figure(median_time(gpu, [&] { prepared.refresh(a); }) / product),
               figure(static_cast<double>(prepared.memory_bytes()) / bytes_of(a)),
               figure(median_time(gpu, both_ways) / product),
               figure(static_cast<double>(both_ways().memory_bytes()) / bytes_of(a))});
  }
}

template <Value T>
void compare_all(const std::string& type, const Options& options) {
  std::vector<Series> all;
  for (const std::filesystem::path& file : options.files) {
    if (MatrixFile(file).header().field == Field::complex) {
      measure<std::complex<Real<T>>>(file, options.only, all);
    } else {
      measure<T>(file, options.only, all);
    }
  }
  std::erase_if(all, [](const Series& series) { return series.measurements.empty(); });
  if (options.each_matrix) std::ranges::for_each(all, print_each_matrix);
  const Table table(
      fmt::format("Dense operands and conversions, {}, on {}: geometric means", type,
                  Device::gpu().model()),
      {"operation", "ratio", "sparsa / floor", "cuSPARSE / floor", "worst ratio", "on"});
  for (const Series& series : all) table.row(summary(series));
  if (std::regex_search("cost of prepare", std::regex(options.only)))
    print_cost_of_preparing<T>(options.files);
}

int run(int argc, char** argv) {
  CLI::App app("Times products with dense operands, and conversions, beside cuSPARSE");
  Options options;
  app.add_option("matrices", options.files)->required()->check(CLI::ExistingFile);
  app.add_option("--type", options.types)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"f32", "f64", "c64", "c128"}));
  app.add_option("--only", options.only, "A regular expression for the names of operations");
  app.add_flag("--each-matrix", options.each_matrix, "Also print a table for each operation");
  CLI11_PARSE(app, argc, argv);
  for (const std::string& type : options.types) {
    if (type == "f32") compare_all<float>("float", options);
    if (type == "f64") compare_all<double>("double", options);
    if (type == "c64") compare_all<std::complex<float>>("complex float", options);
    if (type == "c128") compare_all<std::complex<double>>("complex double", options);
  }
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
