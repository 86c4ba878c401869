// Times A * A (A * A^T where A is rectangular), the transpose, and building from shuffled triplets
// on the CPU, beside the peers that were found. All get the same threads and end with sorted CSR.

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <sparsa/sparsa.hpp>

#include "cpu/peer.hpp"
#include "support/measure.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

constexpr Device cpu = Device::cpu();

struct Options {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> operations{"product", "transpose", "triplets"};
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

template <Value T>
double bytes_of(const Csr<T>& a) {
  return static_cast<double>(a.nnz() * (sizeof(T) + sizeof(int)) + (a.rows() + 1) * sizeof(int));
}

template <Value T>
void require_close(const Csr<T>& ours, const Csr<T>& theirs, const std::string& peer) {
  const auto same = [](const int* x, const int* y, std::int64_t count) {
    return std::equal(x, x + count, y);
  };
  const double tolerance = 1e-12 * norm(ours);
  const auto close = [=](T x, T y) { return std::abs(x - y) <= tolerance; };
  if (ours.rows() != theirs.rows() || !same(ours.offsets(), theirs.offsets(), ours.rows() + 1) ||
      !same(ours.indices(), theirs.indices(), ours.nnz()) ||
      !std::equal(ours.values(), ours.values() + ours.nnz(), theirs.values(), close)) {
    throw std::runtime_error("sparsa and " + peer + " disagree");
  }
}

template <Value T>
Coo<T> shuffled_triplets(const Csr<T>& a) {
  const Coo<T> sorted = to_coo(a);
  std::vector<int> order(a.nnz());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937_64(1));
  const auto shuffled = [&]<class Element>(const Element* array) {
    std::vector<Element> result(order.size());
    std::ranges::transform(order, result.begin(), [=](int k) { return array[k]; });
    return result;
  };
  return {a.rows(), a.cols(), shuffled(sorted.row_indices()), shuffled(sorted.col_indices()),
          shuffled(sorted.values())};
}

struct Times {
  double ours = 0;
  double floor = 0;
  double planned = NAN;
  std::vector<double> peers;

  double ratio() const { return peers.empty() ? NAN : std::ranges::min(peers) / ours; }
};

/// `run_of(peer)` is that peer's way to do what `ours` does.
template <Value T, class Ours, class RunOf>
Times compare(const Options& options, double input_bytes, Ours ours, RunOf run_of) {
  Times times;
  const Csr<T> result = ours();
  for (const Peer<T>& peer : chosen_peers<T>(options)) {
    const Run<T> run = run_of(peer);
    Csr<T> theirs;
    run(&theirs);
    require_close(result, std::exchange(theirs, {}), peer.name);
    cpu.release_memory();
    times.peers.push_back(median_time(cpu, [&] { run(nullptr); }));
  }
  malloc_trim(0);
  times.ours = median_time(cpu, ours);
  times.floor = floor_time(cpu, input_bytes + bytes_of(result));
  return times;
}

template <Value T>
Times time_operation(const Options& options, const std::string& operation, const Csr<T>& a) {
  if (operation == "transpose") {
    return compare<T>(
        options, bytes_of(a), [&] { return to_csr(a.transpose()); },
        [&](const Peer<T>& peer) { return peer.transpose(a); });
  }
  if (operation == "triplets") {
    const Coo<T> triplets = shuffled_triplets(a);
    return compare<T>(
        options, static_cast<double>(a.nnz() * (sizeof(T) + 2 * sizeof(int))),
        [&] { return to_csr(triplets); },
        [&](const Peer<T>& peer) { return peer.from_triplets(triplets); });
  }
  const Csr<T> b = a.rows() == a.cols() ? a.clone() : to_csr(a.transpose());
  Times times = compare<T>(
      options, bytes_of(a) + bytes_of(b), [&] { return a * b; },
      [&](const Peer<T>& peer) { return peer.product(a, b); });
  const auto plan = plan_product(a, b);
  Csr<T> c = a * b;
  times.planned = median_time(cpu, [&] { plan.multiply(a, b, c); });
  return times;
}

void print_table(const Options& options, const std::string& operation) {
  const bool has_plans = operation == "product";
  std::vector<std::string> columns{"matrix", "ratio to fastest", "floor ms", "sparsa ms"};
  for (const auto& peer : chosen_peers<double>(options)) columns.push_back(peer.name + " ms");
  if (has_plans) columns.insert(columns.end(), {"planned ms", "gain"});
  const Table table(
      fmt::format("{}, double, {} threads of {}", operation, cpu_threads(), cpu.model()), columns);
  std::vector<double> ratios;
  std::vector<double> gains;
  for (const std::filesystem::path& file : options.files) {
    const Times times =
        MatrixFile(file).header().field == Field::complex
            ? time_operation(options, operation, read<Csr<std::complex<double>>>(file))
            : time_operation(options, operation, read<Csr<double>>(file));
    ratios.push_back(times.ratio());
    gains.push_back(times.ours / times.planned);
    std::vector<std::string> cells{matrix_name(file), figure(times.ratio()), figure(times.floor),
                                   figure(times.ours)};
    for (const double time : times.peers) cells.push_back(figure(time));
    cells.insert(cells.end(), {figure(times.planned), figure(gains.back())});
    table.row(cells);
  }
  std::vector<std::string> means{"geometric mean", figure(geometric_mean(ratios))};
  means.resize(columns.size());
  if (has_plans) means.back() = figure(geometric_mean(gains));
  table.row(means);
}

int run(int argc, char** argv) {
  CLI::App app("Times sparse products and conversions on the CPU beside MKL, GraphBLAS and Eigen");
  Options options;
  app.add_option("matrices", options.files)->required()->check(CLI::ExistingFile);
  for (const auto& [flag, list] :
       {std::pair("--operations", &options.operations), std::pair("--peers", &options.peers)}) {
    app.add_option(flag, *list)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::IsMember(std::vector(*list)));
  }
  CLI11_PARSE(app, argc, argv);

  // sparsa reuses the memory that it frees. This lets the peers, which call malloc, do so too.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  for (const std::string& operation : options.operations) print_table(options, operation);
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
