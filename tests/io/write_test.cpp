// Writing files and reading them back. That SciPy reads them is tested through the command line.

#include <sys/stat.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <future>
#include <locale>
#include <numeric>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/io.hpp>

#include "io/scratch.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string general = "%%MatrixMarket matrix coordinate real general\n";

Csr<double> small() { return upload(from_rows({{5, 0, 0}, {0, 0, 7}}), Device::cpu()); }
const std::string small_text = general + "2 3 2\n1 1 5\n2 3 7\n";

Reference load(const fs::path& path) { return download(read<Csr<Scalar>>(path)); }

SPARSA_SUITE_ON_EACH_DEVICE(WriteFrom);

TEST_P(WriteFrom, EachSparseFormatGivesTheSameText) {
  const Scratch scratch;
  const auto a = small().to(device());
  write(scratch / "csr.mtx", a);
  write(scratch / "csc.mtx", to_csc(a));
  write(scratch / "coo.mtx", to_coo(a));
  for (const char* name : {"csr.mtx", "csc.mtx", "coo.mtx"}) {
    EXPECT_EQ(contents(scratch / name), small_text) << name;
  }
}

TEST_P(WriteFrom, EveryTypeComesBack) {
  const Scratch scratch;
  const Reference a = Generator().scattered(30, 50, {0, 6});
  for_each_type_pair([&]<class T, class I> {
    for (const char* name : {"a.mtx", "a.npz"}) {
      write(scratch / name, upload<T, I>(a, device()));
      EXPECT_TRUE(same(download(read<Csr<T, I>>(scratch / name)), rounded<T>(a))) << name;
    }
  });
}

TEST_P(WriteFrom, ViewsAndBlocksAreWrittenAsWhatTheyStandFor) {
  const Scratch scratch;
  Generator random;
  const Reference expected = random.with_unknowns(random.scattered(9, 9, {1, 4}), {2, 2});
  const auto a = upload<Scalar>(expected, device());
  for (const fs::path& path : {scratch / "a.mtx", scratch / "a.npz"}) {
    write(path, a.adjoint());
    EXPECT_TRUE(same(load(path), conjugated(transposed(expected))));
    write(path, to_coo(a).conjugate());
    EXPECT_TRUE(same(load(path), conjugated(expected)));
    write(path, to_bsr(a, {2, 2}).adjoint());
    EXPECT_TRUE(same(load(path), conjugated(transposed(expected))));
    const auto blocks = read<Bsc<Scalar>>(path, {2, 2});
    EXPECT_EQ(blocks.blocks() * 4, expected.nnz());
    EXPECT_TRUE(same(download(to_csr(blocks.adjoint())), expected));
  }
}

TEST_P(WriteFrom, DenseMatricesOfAnyStridesAndVectors) {
  const Scratch scratch;
  const Vector<double> numbers(std::vector<double>{1, 2, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12},
                               device());
  const auto view = [&](std::int64_t row_stride, std::int64_t col_stride) {
    return DenseView<const double>(2, 3, numbers.data(), row_stride, col_stride, device());
  };
  for (const fs::path& path : {scratch / "a.mtx", scratch / "a.npy", scratch / "a.npz"}) {
    write(path, view(3, 1));
    EXPECT_TRUE(same(load(path), from_rows({{1, 2, 0}, {4, 5, 6}})));
    write(path, view(1, 2));
    EXPECT_TRUE(same(load(path), from_rows({{1, 0, 5}, {2, 4, 6}})));
    write(path, view(6, 2));
    EXPECT_TRUE(same(load(path), from_rows({{1, 0, 5}, {7, 9, 11}})));
    write(path, VectorView<const double>(3, numbers.data(), 4, device()));
    EXPECT_THAT(read<Vector<float>>(path).to_vector(), ElementsAre(1, 5, 9));
  }
  write(scratch / "a.npy", small().to(device()));
  EXPECT_THAT(read<Dense<double>>(scratch / "a.npy").to_vector(), ElementsAre(5, 0, 0, 0, 0, 7));
}

TEST(Write, EveryFileTypeComesBackAndDoesNotDependOnThreads) {
  const Scratch scratch;
  const Reference expected = rounded<double>(Generator().power_law(9000, 40000));
  const auto a = upload(expected, Device::cpu());
  const ThreadCount threads(3);
  for (const char* name :
       {"a.mtx", "a.mtx.gz", "a.mtx.bz2", "a.mtx.xz", "a.mtx.zst", "a.tar.gz", "a.npz", "A.MTX"}) {
    write(scratch / name, a);
    EXPECT_TRUE(same(load(scratch / name), expected)) << name;
  }
  const ThreadCount alone(1);
  write(scratch / "b.mtx", a);
  EXPECT_TRUE(contents(scratch / "a.mtx") == contents(scratch / "b.mtx"));
}

TEST(Write, LargeArraysComeBackFromAnyNumberOfThreads) {
  const Scratch scratch;
  Vector<double> x(300'001);
  std::iota(x.data(), x.data() + x.size(), 1);
  for (const int count : {1, 3}) {
    const ThreadCount threads(count);
    for (const char* name : {"x.npy", "x.npz"}) {
      write(scratch / name, x);
      const auto back = read<Vector<double>>(scratch / name);
      EXPECT_TRUE(
          std::equal(x.data(), x.data() + x.size(), back.data(), back.data() + back.size()));
    }
  }
}

TEST(Write, AChangedGzipChecksumIsNoticed) {
  const Scratch scratch;
  for (const char* name : {"a.mtx.gz", "a.tar.gz"}) {
    write(scratch / name, upload(Generator().power_law(3000, 9000), Device::cpu()));
    std::string bytes = contents(scratch / name);
    bytes[bytes.size() - 8] ^= 1;
    EXPECT_THAT(message_of<FormatError>([&] { load(scratch.file(bytes, name)); }),
                HasSubstr("damaged"))
        << name;
  }
}

TEST(Write, AChangedBitInALargeArrayIsNoticed) {
  const Scratch scratch;
  const ThreadCount threads(3);
  write(scratch / "x.npz", Vector<double>(300'001, 1.0));
  std::string bytes = contents(scratch / "x.npz");
  bytes[bytes.size() - 100'000] ^= 1;
  EXPECT_THAT(message_of<FormatError>([&] { load(scratch.file(bytes, "x.npz")); }),
              HasSubstr("damaged"));
}

TEST(Write, EmptyShapesComeBack) {
  const Scratch scratch;
  for (const char* name : {"a.mtx", "a.mtx.gz", "a.npz", "a.npy"}) {
    for (const auto& [rows, cols] : {std::pair(0, 0), {3, 0}, {0, 4}, {2, 2}}) {
      write(scratch / name, Csr<double>(rows, cols));
      EXPECT_TRUE(same(load(scratch / name), from_triplets(rows, cols, {}))) << name;
    }
  }
}

template <RealValue R, class Bits>
void expect_same_bits_back() {
  using Limits = std::numeric_limits<R>;
  std::vector<R> values{-R{0},         Limits::denorm_min(), Limits::min(),       Limits::lowest(),
                        Limits::max(), -Limits::infinity(),  Limits::quiet_NaN(), R(7.038531e-26F),
                        R(1e23),       -Limits::quiet_NaN()};
  std::mt19937_64 engine(1);
  while (values.size() < 50000) {
    const R value = std::bit_cast<R>(static_cast<Bits>(engine()));
    if (!std::isnan(value)) values.push_back(value);
  }
  const Scratch scratch;
  write(scratch / "a.mtx", Vector<R>(values));
  const auto back = read<Vector<R>>(scratch / "a.mtx");
  for (std::size_t k = 0; k < values.size(); ++k) {
    ASSERT_EQ(std::bit_cast<Bits>(back.data()[k]), std::bit_cast<Bits>(values[k])) << values[k];
  }
}

TEST(Write, TextKeepsEveryBit) {
  expect_same_bits_back<float, std::uint32_t>();
  expect_same_bits_back<double, std::uint64_t>();
}

TEST(Write, AGermanLocaleChangesNothing) {
  const Scratch scratch;
  const double value = 5.859622945927e-08;
  const Coo<double> a(1500, 1500, {1233}, {0}, {value});
  // Few machines have the locale, so it is compiled into the scratch folder.
  setenv("LOCPATH", (scratch / "").c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  const bool compiled = std::system("localedef -i de_DE -f ISO-8859-1 \"$LOCPATH/de_DE\"") == 0;
  const std::locale german(compiled ? "de_DE" : "C");
  const std::locale before = std::locale::global(german);  // Sets the C locale too.
  unsetenv("LOCPATH");
  if (!compiled) GTEST_SKIP() << "needs localedef and the package 'locales'";
  EXPECT_EQ(std::to_string(0.5), "0,500000");
  write(scratch / "a.mtx", a);
  const double read_in_german = read<Csr<double>>(scratch / "a.mtx").values()[0];
  std::locale::global(before);

  EXPECT_EQ(contents(scratch / "a.mtx"), general + "1500 1500 1\n1234 1 5.859622945927e-08\n");
  EXPECT_EQ(read_in_german, value);
  EXPECT_EQ(read<Csr<double>>(scratch / "a.mtx").values()[0], value);
}

TEST(Write, ACancelledWriteLeavesTheOldFileAndNothingElse) {
  const auto a = upload(Generator().scattered(5000, 5000, {10, 20}), Device::cpu());
  const ThreadCount threads(3);
  for (const char* name : {"a.mtx", "a.mtx.gz", "a.npz"}) {
    const Scratch scratch;
    const auto path = scratch.file("old", name);
    const auto cancel = [](double fraction) {
      if (fraction > 0.3) throw std::range_error("stop");
    };
    EXPECT_THROW(write(path, a, cancel), std::range_error);
    EXPECT_EQ(contents(path), "old");
    EXPECT_EQ(scratch.file_count(), 1);
  }
}

TEST(Write, KeepsPermissionsAndLinks) {
  const Scratch scratch;
  constexpr auto permissions =
      fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(scratch.file("old", "real.mtx"), permissions);
  fs::create_symlink("real.mtx", scratch / "link.mtx");
  fs::create_symlink("new.mtx", scratch / "dangling.mtx");
  write(scratch / "link.mtx", small());
  write(scratch / "dangling.mtx", small());

  EXPECT_EQ(contents(scratch / "real.mtx"), small_text);
  EXPECT_EQ(contents(scratch / "new.mtx"), small_text);
  EXPECT_EQ(fs::status(scratch / "real.mtx").permissions(), permissions);
  EXPECT_TRUE(fs::is_symlink(scratch / "link.mtx"));
  EXPECT_EQ(scratch.file_count(), 4);
}

TEST(Write, APipeCarriesAMatrix) {
  const Scratch scratch;
  for (const fs::path& pipe : {scratch / "pipe", scratch / "pipe.mtx.zst", scratch / "pipe.npz"}) {
    ASSERT_EQ(mkfifo(pipe.c_str(), S_IRWXU), 0);
    check_writable(pipe);
    auto writing = std::async(std::launch::async, [&] { write(pipe, small()); });
    EXPECT_TRUE(same(load(pipe), download(small()))) << pipe;
    writing.get();
    EXPECT_TRUE(fs::is_fifo(pipe));
  }
}

TEST(Write, ChecksThePathBeforehandWithoutATrace) {
  const Scratch scratch;
  fs::create_directory(scratch / "folder.mtx");
  fs::create_symlink("loop.mtx", scratch / "loop.mtx");
  check_writable(scratch / "a.mtx");
  EXPECT_THAT(message_of<InvalidArgument>([&] { check_writable(scratch / "a.csv"); }),
              HasSubstr("a.csv: the format is unknown; end the name in one of .mtx, "));
  for (const char* name : {"absent/a.mtx", "folder.mtx", "loop.mtx"}) {
    EXPECT_THAT(message_of<FileError>([&] { check_writable(scratch / name); }),
                HasSubstr(name + std::string(": cannot write")));
  }
  EXPECT_EQ(scratch.file_count(), 2);
}

}  // namespace
}  // namespace sparsa::test
