// Times every operation on a tiny, a usual and a large matrix, to find those that are far from
// their floor or that grow faster than their work.

#include <filesystem>
#include <regex>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <sparsa/io.hpp>

#include "support/measure.hpp"
#include "support/program.hpp"
#include "support/table.hpp"
#include "sweep/operations.hpp"

namespace sparsa::bench {
namespace {

struct Timing {
  std::string name;
  double time;
  double over_floor;
};

std::vector<Timing> measure(const std::filesystem::path& file, Device device,
                            const std::regex& only) {
  constexpr double enough_time = 10;
  std::vector<Timing> timings;
  for_each_operation(read<Csr<double>>(file).to(device), [&](const Operation& operation) {
    if (!std::regex_match(operation.name, only)) return;
    const double floor = floor_time(device, static_cast<double>(operation.least_bytes()));
    const double time = median_time(device, operation.run, 1, enough_time);
    timings.push_back({operation.name, time, time / floor});
  });
  return timings;
}

int run(int argc, char** argv) {
  CLI::App app("Times every operation beside its floor, on square matrices of three sizes");
  std::vector<std::filesystem::path> files;
  std::string only = ".*";
  bool on_gpu = false;
  app.add_option("matrices", files, "Tiny, usual and large, with rows a multiple of 3")
      ->required()
      ->expected(3)
      ->check(CLI::ExistingFile);
  app.add_option("--only", only, "A regular expression for the operations' names");
  app.add_flag("--gpu", on_gpu);
  CLI11_PARSE(app, argc, argv);

  const Device device = on_gpu ? Device::gpu() : Device::cpu();
  const std::regex wanted(only);
  const std::vector<Timing> tiny = measure(files[0], device, wanted);
  const std::vector<Timing> usual = measure(files[1], device, wanted);
  const std::vector<Timing> large = measure(files[2], device, wanted);
  const Table table(
      fmt::format("{} on {}", matrix_name(files[2]), device.model()),
      {"operation", "tiny us", "usual ms", "large ms", "usual / floor", "large / floor", "growth"});
  for (std::size_t i = 0; i < tiny.size(); ++i) {
    table.row({tiny[i].name, figure(1000 * tiny[i].time), figure(usual[i].time),
               figure(large[i].time), figure(usual[i].over_floor), figure(large[i].over_floor),
               figure(large[i].over_floor / usual[i].over_floor)});
  }
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
