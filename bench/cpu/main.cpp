// Times products and conversions on the CPU beside the peers that were found, all on the same
// threads. Prints a row for each matrix and operation, and then the geometric means.

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <regex>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <sparsa/io.hpp>

#include "cpu/races.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

struct Options {
  std::vector<std::filesystem::path> files;
  std::string only = ".*";
  std::vector<std::string> peers{"MKL", "GraphBLAS", "Eigen"};
};

template <Value T>
std::vector<Peer<T>> chosen_peers(const Options& options) {
  std::vector<Peer<T>> peers;
  if constexpr (SPARSA_HAS_MKL) peers.push_back(mkl_peer<T>());
  if constexpr (SPARSA_HAS_GRAPHBLAS) peers.push_back(graphblas_peer<T>());
  if constexpr (SPARSA_HAS_EIGEN) peers.push_back(eigen_peer<T>());
  std::erase_if(peers, [&](const Peer<T>& peer) {
    return std::ranges::count(options.peers, peer.name) == 0;
  });
  return peers;
}

/// One operation on all the matrices.
struct Series {
  std::string operation;
  std::vector<std::string> matrices;
  std::vector<double> ratios;
  std::vector<double> shares_of_bandwidth;

  std::vector<std::string> summary() const {
    const auto worst = std::ranges::min_element(ratios) - ratios.begin();
    return {operation, figure(geometric_mean(ratios)), figure(ratios[worst]), matrices[worst],
            figure(geometric_mean(shares_of_bandwidth))};
  }
};

template <Value T>
void measure(const std::filesystem::path& file, const Options& options, const Table& table,
             std::vector<Series>& all) {
  const auto a = read<Csr<T>>(file);
  const std::vector<Peer<T>> peers = chosen_peers<T>(options);
  const std::string matrix = matrix_name(file);
  std::size_t position = 0;
  for (const Race& race : races(a, peers)) {
    if (!std::regex_match(race.name, std::regex(options.only))) continue;
    if (position == all.size()) all.emplace_back().operation = race.name;
    Series& series = all[position++];
    const Times times = race.run();
    series.matrices.push_back(matrix);
    series.ratios.push_back(times.rival / times.ours);
    series.shares_of_bandwidth.push_back(times.floor / times.ours);

    std::vector<std::string> cells{matrix, race.name, figure(series.ratios.back()),
                                   figure(times.floor), figure(times.ours)};
    for (const double time : times.peers) cells.push_back(figure(time));
    table.row(cells);
  }
}

int run(int argc, char** argv) {
  CLI::App app("Times products and conversions on the CPU beside MKL, GraphBLAS and Eigen");
  Options options;
  app.add_option("matrices", options.files)->required()->check(CLI::ExistingFile);
  app.add_option("--only", options.only, "A regular expression for whole names of operations");
  app.add_option("--peers", options.peers)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(std::vector(options.peers)));
  CLI11_PARSE(app, argc, argv);

  // sparsa reuses the memory that it frees. This lets the peers, which call malloc, do so too.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);

  std::vector<std::string> columns{"matrix", "operation", "ratio", "floor ms", "sparsa ms"};
  for (const auto& peer : chosen_peers<double>(options)) columns.push_back(peer.name + " ms");
  const Table each(fmt::format("Double, {} threads of {}", cpu_threads(), Device::cpu().model()),
                   columns);
  std::vector<Series> all;
  for (const std::filesystem::path& file : options.files) {
    if (MatrixFile(file).header().field == Field::complex) {
      measure<std::complex<double>>(file, options, each, all);
    } else {
      measure<double>(file, options, each, all);
    }
  }
  const Table means("Geometric means",
                    {"operation", "ratio", "worst ratio", "on", "floor / sparsa"});
  for (const Series& series : all) means.row(series.summary());
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
