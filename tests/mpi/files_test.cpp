// Files read and written by all ranks, beside the same files in one process.

#include <cstring>
#include <fstream>
#include <sstream>

#include <sparsa/sparsa.hpp>

#include "mpi/spread.hpp"
#include "support/data.hpp"

namespace sparsa::test {
namespace {

namespace fs = std::filesystem;
using Complex = std::complex<double>;

SPARSA_SUITE_ON_EACH_DEVICE(Files);
SPARSA_SUITE_ON_EACH_DEVICE(RealMatrices);

std::string contents(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::vector<fs::path> files_in(const fs::path& folder, const std::string& ending) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().string().ends_with(ending)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

TEST_P(Files, SparseMatricesInEachFormat) {
  const SharedFolder folder;
  Generator g;
  for (const Reference& a : {g.scattered(90, 70, {0, 9}), g.full(2, 1), g.full(0, 3)}) {
    const mpi::Partition rows = uneven(g, a.rows);
    const auto matrix = spread<Complex>(a, rows, uneven(g, a.cols), device());
    for (const char* name : {"a.mtx", "a.mtx.gz", "a.npz", "a.tar.gz"}) {
      write(folder / name, matrix);
      EXPECT_TRUE(same(download(read<Csr<Complex>>(folder / name)), a)) << name;
      EXPECT_TRUE(holds(mpi::read<mpi::Csr<Complex>>(world(), folder / name), a)) << name;
    }
    world().together([&] { write(folder / "alone.mtx", upload<Complex>(a, Device::cpu())); });
    EXPECT_EQ(contents(folder / "a.mtx"), contents(folder / "alone.mtx"));
  }
}

TEST_P(Files, DenseOperandsInEachFormat) {
  const SharedFolder folder;
  Generator g;
  for (const Reference& x : {g.full(31, 4), g.full(5, 1)}) {
    for (const char* name : {"x.mtx", "x.mtx.zst", "x.npy"}) {
      write(folder / name, spread_dense<Complex>(x, uneven(g, x.rows), device()));
      EXPECT_TRUE(same(download(read<Csr<Complex>>(folder / name)), x)) << name;
      EXPECT_TRUE(holds(mpi::read<mpi::Dense<Complex>>(uneven(g, x.rows), folder / name), x));
      if (x.cols != 1) continue;
      EXPECT_TRUE(holds(mpi::read<mpi::Vector<Complex>>(uneven(g, x.rows), folder / name), x));
      EXPECT_THROW(mpi::read<mpi::Vector<Complex>>(uneven(g, 6), folder / name), InvalidArgument);
    }
  }
}

/// The same matrix as one process reads, or the same message.
void check_read(const fs::path& path) {
  SCOPED_TRACE(path);
  const auto read_spread = [&] {
    return mpi::read<mpi::Csr<Complex, std::int64_t>>(world(), path);
  };
  Reference expected;
  try {
    expected = download(read<Csr<Complex, std::int64_t>>(path));
  } catch (const Error& error) {
    // Lines are not known any more once an entry meets its mirror image.
    const char* const mirrored = std::strstr(error.what(), "only one triangle");
    EXPECT_THAT(message_of<Error>(read_spread),
                testing::HasSubstr(mirrored != nullptr ? mirrored : error.what()));
    return;
  }
  EXPECT_TRUE(holds(read_spread(), expected));
}

TEST(Reading, BadFilesGetTheMessageOfOneProcess) {
  const SharedFolder folder;
  std::string lines;
  for (int row = 2; row <= 40; ++row) lines += std::to_string(row) + " 1 0.5\n";
  for (const std::string symmetry : {"general", "symmetric", "skew-symmetric"}) {
    const std::string head = "%%MatrixMarket matrix coordinate real " + symmetry + "\n40 40 40\n";
    for (const char* last : {"3 2 1", "2 3 1\n", "", "3 2 x\n", "41 1 1\n", "3 2 1\n4 2 1\n"}) {
      check_read(folder.file("a.mtx", std::string(head).append(lines).append(last)));
    }
  }
  check_read(folder.file("a.mtx",
                         "%%MatrixMarket matrix coordinate real symmetric\n"
                         "3 3 3\n2 1 1\n3 3 1\n1 2 1\n"));
  check_read(folder.file("empty.mtx", ""));
  check_read(folder / "absent.mtx");
}

TEST(Reading, FilesFromTheWild) {
  SPARSA_SKIP_WITHOUT_DATA("matrix-market");
  for (const fs::path& path : files_in(data_folder() / "matrix-market", ".mtx")) check_read(path);
}

TEST(Reading, NoRankHoldsTheWholeMatrix) {
  if (world().size() < 7) GTEST_SKIP() << "a rank's share is small only among many";
  const SharedFolder folder;
  constexpr std::int64_t size = 700'000;
  const mpi::Window own = mpi::Partition::even(world(), size).own();
  Reference rows = Generator().scattered(own.size(), size, {4, 4});
  const mpi::Csr<double> a(world(), upload<double, std::int64_t>(rows, Device::cpu()));
  for (const char* name : {"a.mtx", "a.mtx.zst"}) {
    Device::cpu().reset_peak_memory();
    const std::size_t before = Device::cpu().memory_usage().in_use;
    write(folder / name, a);
    EXPECT_EQ(mpi::read<mpi::Csr<double>>(world(), folder / name).nnz(), a.nnz());
    EXPECT_LT(Device::cpu().memory_usage().peak - before, a.nnz() * 12) << name;
  }
}

/// Stands for some rows, which would take long to send.
struct Digest {
  std::size_t pattern;
  std::size_t bits;
  double weighted_sum;
  double magnitudes;

  template <Value T, Index I>
  static Digest of(const Csr<T, I>& a, mpi::Window rows) {
    const I* const offsets = a.offsets();
    const I* const indices = a.indices();
    const T* const values = a.values();
    Digest digest{};
    for (std::int64_t row = rows.first; row < rows.last; ++row) {
      digest.pattern = digest.pattern * 31 + (offsets[row + 1] - offsets[row]);
    }
    const I first = offsets[rows.first];
    const I last = offsets[rows.last];
    for (I k = first; k < last; ++k) digest.pattern = digest.pattern * 31 + indices[k];
    const auto* const numbers = reinterpret_cast<const double*>(values + first);
    const std::size_t count = (last - first) * sizeof(T) / sizeof(double);

    for (std::size_t k = 0; k < count; ++k) {
      digest.weighted_sum += numbers[k] * static_cast<double>(1 + k % 7);
      digest.magnitudes += numbers[k] < 0 ? -numbers[k] : numbers[k];
    }
    digest.bits =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(numbers), count * 8});
    return digest;
  }
};

/// The first rank has `whole`. On the CPU the bits are the same; a GPU's kernels depend on the
/// size.
template <Value T>
void expect_same(const mpi::Csr<T>& c, const Csr<T>& whole) {
  const auto digests = world().from_each(Digest::of(c.own_rows(), {0, c.local().rows()}));
  if (world().rank() != 0) return;
  for (int rank = 0; rank < world().size(); ++rank) {
    const Digest expected = Digest::of(whole, c.row_parts().of(rank));
    EXPECT_EQ(digests[rank].pattern, expected.pattern);
    EXPECT_NEAR(digests[rank].weighted_sum, expected.weighted_sum, 1e-12 * expected.magnitudes);
    EXPECT_TRUE(c.device().is_gpu() || digests[rank].bits == expected.bits);
  }
}

template <Value T>
void check_products(const fs::path& path, Device device) {
  const auto a = mpi::read<mpi::Csr<T>>(world(), path).to(device);
  const Csr<T> whole = world().rank() == 0 ? read<Csr<T>>(path) : Csr<T>();
  expect_same(a, whole);
  expect_same(to_csr(a.transpose()), to_csr(whole.transpose()));
  a.rows() == a.cols() ? expect_same(a * a, whole * whole)
                       : expect_same(a * a.transpose(), whole * whole.transpose());

  const auto varied = [](mpi::Window rows) {
    std::vector<T> x;
    for (std::int64_t i = rows.first; i < rows.last; ++i) x.push_back(std::sin(i));
    return Vector<T>(x);
  };
  const mpi::Vector<T> x(a.col_parts(), varied(a.col_parts().own()).to(device));
  const auto on_first = mpi::Partition::of_counts(world(), world().rank() == 0 ? a.cols() : 0);
  const auto y = redistribute(a.adjoint() * (a * x), on_first).to(Device::cpu());
  if (world().rank() != 0) return;
  const Vector<T> between = whole * varied({0, a.cols()});
  const Vector<T> expected = whole.adjoint() * between;
  EXPECT_LE(norm(y.local() - expected), 1e-12 * norm(expected));
}

TEST_P(RealMatrices, GiveTheResultsOfOneProcess) {
  SPARSA_SKIP_WITHOUT_DATA("matrices");
  for (const fs::path& path : files_in(data_folder() / "matrices", ".mtx.xz")) {
    SCOPED_TRACE(path);
    MatrixFile(path).header().field == Field::complex ? check_products<Complex>(path, device())
                                                      : check_products<double>(path, device());
  }
}

}  // namespace
}  // namespace sparsa::test
