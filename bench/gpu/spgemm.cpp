// Times A * A (A * A^T where A is rectangular) beside cuSPARSE, from operands on the GPU to a
// sorted result there, with all analysis and allocation on the clock.

#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <sparsa/sparsa.hpp>

#include "gpu/cusparse_spgemm.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

template <Value T, Index I>
double bytes_of(const Csr<T, I>& a) {
  return static_cast<double>(a.nnz() * (sizeof(T) + sizeof(I)) + (a.rows() + 1) * sizeof(I));
}

/// Prints the matrix's row, and returns the speed-up.
template <Value T, Index I>
double compare_product(const Table& table, const std::filesystem::path& file) {
  const Device gpu = Device::gpu();
  const Csr<T, I> a = read<Csr<T, I>>(file).to(gpu);
  const Csr<T, I> b = a.rows() == a.cols() ? a.clone() : to_csr(a.transpose());
  const PeerChoice peer = fastest_peer(a, b);

  const Csr<T, I> c = a * b;
  double peer_memory = NAN;
  if (!std::isnan(peer.time)) {
    peer_memory = static_cast<double>(
        peak_memory(gpu, [&] { require_close(c, peer_product(a, b, peer.algorithm)); }));
  }
  const auto product = [&] { static_cast<void>(a * b); };
  const double time = median_time(gpu, product);
  const double floor = floor_time(gpu, bytes_of(a) + bytes_of(b) + bytes_of(c));
  table.row({matrix_name(file), std::to_string(c.nnz()), figure(time), figure(peer.time),
             figure(peer.time / time), figure(floor),
             figure(static_cast<double>(peak_memory(gpu, product)) / 1e6),
             figure(peer_memory / 1e6)});
  return peer.time / time;
}

template <Value T, Index I>
void compare_products(const std::string& types, const std::vector<std::filesystem::path>& files) {
  const Table table(fmt::format("Sparse x sparse, {}, on {}", types, Device::gpu().model()),
                    {"matrix", "entries of C", "sparsa ms", "cuSPARSE ms", "ratio", "floor ms",
                     "sparsa MB", "cuSPARSE MB"});
  std::vector<double> ratios;
  for (const std::filesystem::path& file : files) {
    const bool is_complex = MatrixFile(file).header().field == Field::complex;
    ratios.push_back(is_complex ? compare_product<std::complex<Real<T>>, I>(table, file)
                                : compare_product<T, I>(table, file));
  }
  table.row({"geometric mean", "", "", "", figure(geometric_mean(ratios))});
}

int run(int argc, char** argv) {
  CLI::App app("Times sparse x sparse products beside cuSPARSE");
  std::vector<std::filesystem::path> files;
  std::vector<std::string> types{"f64"};
  app.add_option("matrices", files)->required()->check(CLI::ExistingFile);
  app.add_option("--type", types, "i64 is f64 with 64-bit indices")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"f32", "f64", "c64", "c128", "i64"}));
  CLI11_PARSE(app, argc, argv);
  for (const std::string& type : types) {
    if (type == "f32") compare_products<float, std::int32_t>("float", files);
    if (type == "f64") compare_products<double, std::int32_t>("double", files);
    if (type == "c64") compare_products<std::complex<float>, std::int32_t>("complex float", files);
    if (type == "c128")
      compare_products<std::complex<double>, std::int32_t>("complex double", files);
    if (type == "i64") compare_products<double, std::int64_t>("double with 64-bit indices", files);
  }
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  try {
    return sparsa::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
