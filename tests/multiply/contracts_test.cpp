// What a product with a dense operand promises whichever kernel runs it.

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <thread>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using namespace std::complex_literals;
using testing::AllOf;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <Sparse Matrix, class T = typename Matrix::value_type>
std::vector<T> times(const Matrix& a, const std::type_identity_t<std::vector<T>>& x) {
  Vector<T> y;
  multiply(1.0, a, Vector<T>(x, a.device()), 0.0, y);
  EXPECT_EQ(y.device(), a.device());
  return y.to_vector();
}

SPARSA_SUITE_ON_EACH_DEVICE(Multiply);

TEST_P(Multiply, ComplexOpsInEachFormat) {
  const auto a = upload<Scalar>(from_rows({{1.0 + 2i, 0, 3i}, {0, 4.0 - 1i, 5}}), device());
  const auto check = [](const auto& stored) {
    EXPECT_THAT(times(stored.adjoint(), {1, 1i}), ElementsAre(1.0 - 2i, -1.0 + 4i, 2i));
    EXPECT_THAT(times(stored.transpose(), {1, 1i}), ElementsAre(1.0 + 2i, 1.0 + 4i, 8i));
  };
  check(a);
  check(to_csc(a));
  check(to_coo(a));

  const auto b = upload<Scalar>(from_rows({{1.0 + 1i, 2}, {0, 3i}}), device());
  EXPECT_THAT(times(b.conjugate(), {1, 1i}), ElementsAre(1.0 + 1i, 3.0));
  EXPECT_THAT(times(b, {1, 1i}), ElementsAre(1.0 + 3i, -3.0));
  EXPECT_THAT(times(b.adjoint(), {1, 1i}), ElementsAre(1.0 - 1i, 5.0));
}

TEST_P(Multiply, WithoutColumnsYIsScaled) {
  const Csr<double> a(3, 0, device());
  const Vector<double> x(0, device());
  Vector<double> y(Values{7, 8, 9}, device());
  multiply(1, a, x, 2, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(14, 16, 18));
  multiply(1, a, x, 0, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(0, 0, 0));
}

TEST_P(Multiply, BetaZeroNeverReadsTheOutput) {
  const auto a = upload(from_rows({{1, 2, 0}, {0, 0, 0}, {0, 3, 4}}), device());
  const auto result = [&](double alpha, const auto& op_a) {
    Vector<double> y(Values{not_a_number, infinity, not_a_number}, device());
    multiply(alpha, op_a, Vector<double>(Values{1, 2, 3}, device()), 0, y);
    return y.to_vector();
  };
  EXPECT_THAT(result(2, a), ElementsAre(10, 0, 36));
  EXPECT_THAT(result(2, a.transpose()), ElementsAre(2, 22, 24));
  EXPECT_THAT(result(0, a.transpose()), ElementsAre(0, 0, 0));
}

TEST_P(Multiply, InfinityReachesOnlyTheRowsThatReadIt) {
  const auto a = upload(from_rows({{1, 0, 0}, {0, 0, 0}, {0, 3, 4}}), device());
  EXPECT_THAT(times(a, {infinity, 1, 1}), ElementsAre(infinity, 0, 7));
  Dense<double> y;
  const Values x{infinity, 1, 2, 1, 1, 1, 1, 1, 1};
  multiply(1, a, Dense<double>(DenseView(3, 3, x.data()), device()), 0, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(infinity, 1, 2, 0, 0, 0, 7, 7, 7));
}

TEST_P(Multiply, StridedViews) {
  const auto a = upload(4, 4, {{0, 0, 2}, {1, 2, 3}, {1, 3, 1}, {2, 1, 4}}, device());
  Values counting(40);
  std::iota(counting.begin(), counting.end(), 0);
  const Buffer<double> x(counting, device());
  Dense<double> y;
  multiply(1, to_csr(a), DenseView(4, 5, x.data(), 10, 2, device()), 0, y);
  EXPECT_EQ(y.to_vector(),
            (Values{0, 4, 8, 12, 16, 90, 98, 106, 114, 122, 40, 48, 56, 64, 72, 0, 0, 0, 0, 0}));
}

TEST_P(Multiply, DenseTimesSparse) {
  const auto a = upload(from_rows({{1, 2, 0}, {0, 3, 4}}), device());
  Vector<double> row;
  multiply(1, Vector<double>(Values{1, 10}, device()), a, 0, row);
  EXPECT_THAT(row.to_vector(), ElementsAre(1, 32, 40));

  std::vector<Triplet> bands;
  for (std::int64_t i = 0; i < 377; ++i) {
    for (std::int64_t j = std::max<std::int64_t>(i - 1, 0); j <= i + 1 && j < 377; ++j) {
      bands.push_back({i, j, static_cast<double>(2 + j - i)});
    }
  }
  const auto s = to_csr(upload(377, 377, bands, device()));
  const bool roomy = device().is_gpu() && device().available_memory() > (std::size_t{20} << 30);
  const std::int64_t rows = roomy && !slow() ? 1'380'300 : 70;
  Values expected(377, 6);
  expected.front() = 3;
  expected.back() = 5;
  for (const Layout layout : {Layout::row_major, Layout::col_major}) {
    Dense<double> y;
    multiply(1, Dense<double>(rows, 377, 1.0, device(), layout), s, 0, y);
    EXPECT_EQ(y.layout(), layout);
    for (const std::int64_t i : {std::int64_t{0}, rows / 2, rows - 1}) {
      const VectorView one_row(377, y.data() + i * y.row_stride(), y.col_stride(), device());
      EXPECT_EQ(Vector<double>(one_row, Device::cpu()).to_vector(), expected);
    }
  }
}

TEST_P(Multiply, TheOutputMayBeTheInput) {
  const Reference stencil = Generator().star_stencil({60, 50, 1});
  const auto a = upload(stencil, device());
  Values start(stencil.rows);
  std::iota(start.begin(), start.end(), 0);
  Vector<double> x(start, device());
  multiply(1, a, x, 0, x);
  EXPECT_EQ(x.to_vector(), times(a, start));

  start.push_back(0);
  Buffer<double> shifted(start, device());
  multiply(1, a, VectorView(a.cols(), shifted.data(), device()), 0,
           VectorView(a.rows(), shifted.data() + 1, device()));
  const Values after = shifted.to_vector();
  EXPECT_EQ(Values(after.begin() + 1, after.end()), x.to_vector());
}

TEST_P(Multiply, LongSumsAreAccurateAndRepeatable) {
  std::vector<Scalar> harmonic(10000);
  for (int k = 0; k < 10000; ++k) harmonic[k] = 1.0 / (k + 1);
  const auto a = to_csc(upload(from_rows(std::vector(5, harmonic)), device()));
  const Values first = times(a, Values(10000, 1));
  EXPECT_THAT(first, Each(DoubleNear(9.787606036044382, 1e-12)));
  for (int repeat = 0; repeat < (slow() ? 1 : 20); ++repeat) {
    EXPECT_EQ(times(a, Values(10000, 1)), first);
  }
}

TEST_P(Multiply, DenseProductsAreRepeatable) {
  const std::int64_t size = device().is_gpu() && !slow() ? 1000 : 48;
  Generator make;
  const auto s = upload<float>(make.scattered(size, size, {size / 4, size / 4}), device());
  const auto full = upload<float>(make.full(size, size), device());
  const DenseView d(size, size, full.values(), device());
  const auto both = [&] {
    Dense<float> left;
    Dense<float> right;
    multiply(1, s, d, 0, left);
    multiply(1, d, s, 0, right);
    return std::pair(left.to_vector(), right.to_vector());
  };
  const auto first = both();
  for (int repeat = 0; repeat < (slow() ? 1 : 50); ++repeat) ASSERT_TRUE(both() == first);
}

TEST_P(Multiply, NothingKeptGoesStale) {
  auto a = upload(from_rows({{1, 2, 0}, {0, 3, 4}}), device());
  auto triplets = to_coo(a);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(times(a, {1, 1, 1}), ElementsAre(3, 7));
    EXPECT_THAT(times(a.transpose(), {1, 1}), ElementsAre(1, 5, 4));
    EXPECT_THAT(times(triplets, {1, 1, 1}), ElementsAre(3, 7));
    EXPECT_THAT(times(triplets.transpose(), {1, 1}), ElementsAre(1, 5, 4));
  }
  EXPECT_THAT(times(std::move(triplets).transpose(), {1, 1}), ElementsAre(1, 5, 4));
  EXPECT_THAT(times(upload(from_rows({{0, 0, 5}, {6, 7, 8}}), device()), {1, 1, 1}),
              ElementsAre(5, 21));
  copy(Values{2, 4, 6, 8}.data(), Device::cpu(), a.values(), device(), 4);
  EXPECT_THAT(times(a, {1, 1, 1}), ElementsAre(6, 14));
  EXPECT_THAT(times(a.transpose(), {1, 1}), ElementsAre(2, 10, 8));
}

TEST_P(Multiply, BorrowedIndicesAreReadAfresh) {
  Buffer<int> offsets(std::vector{0, 2, 3}, device());
  Buffer<int> indices(std::vector{0, 1, 1}, device());
  const Buffer<double> values(Values{1, 2, 3}, device());
  const CsrView<const double> a(2, 2, 3, offsets.data(), indices.data(), values.data(), device());
  EXPECT_THAT(times(a, {1, 10}), ElementsAre(21, 30));
  EXPECT_THAT(times(a.transpose(), {1, 10}), ElementsAre(1, 32));
  copy(std::vector{0, 1, 3}.data(), Device::cpu(), offsets.data(), device(), 3);
  copy(std::vector{1, 0, 1}.data(), Device::cpu(), indices.data(), device(), 3);
  EXPECT_THAT(times(a, {1, 10}), ElementsAre(10, 32));
  EXPECT_THAT(times(a.transpose(), {1, 10}), ElementsAre(20, 31));
}

TEST_P(Multiply, BorrowedArraysWithVeryLongRows) {
  // Only the larger is worth cutting its rows into pieces.
  for (const int size : {9000, 34'000}) {
    const auto a = upload(filled(Generator().arrow(size), 1), device());
    const CsrView<const double> borrowed(a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(),
                                         a.values(), device());
    Values x(size);
    std::iota(x.begin(), x.end(), 0);
    EXPECT_EQ(times(borrowed, x), times(a, x));
    EXPECT_EQ(times(borrowed.transpose(), x), times(a.transpose(), x));
  }
}

TEST_P(Multiply, LaterCallsAllocateNothing) {
  const auto a = upload(Generator().power_law(300, 2000), device());
  const Dense<double> x(300, 3, 1.0, device(), Layout::col_major);
  Dense<double> y(300, 3, device());
  const auto both_ways = [&] {
    multiply(1, a, x, 0, y);
    multiply(1, a.transpose(), x, 1, y);
    return device().memory_usage().allocations;
  };
  const std::size_t after_first = both_ways();
  EXPECT_EQ(both_ways(), after_first);
}

TEST_P(Multiply, SmallBorrowedMatricesAndOwnersWithLongRowsAllocateNothing) {
  const auto a = upload(Generator().arrow(9000), device());
  const CsrView<const double> borrowed(a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(),
                                       a.values(), device());
  const Vector<double> x(9000, 1.0, device());
  Vector<double> y = a * x;
  const std::size_t allocations = device().memory_usage().allocations;
  multiply(1, a, x, 0, y);
  multiply(1, borrowed, x, 0, y);
  EXPECT_EQ(device().memory_usage().allocations, allocations);
}

TEST_P(Multiply, ThreadsShareAMatrix) {
  const auto a = upload(Generator().power_law(300, 2000), device());
  const Values x(300, 1);
  std::vector<Values> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Values& result : results) threads.emplace_back([&] { result = times(a.transpose(), x); });
  }
  EXPECT_THAT(results, Each(times(a.clone().transpose(), x)));
}

TEST_P(Multiply, WorksAgainAfterRunningOutOfMemory) {
  const auto a = upload(from_rows({{1, 2}, {3, 4}}), device());
  Vector<double> y(2, 5.0, device());
  const Vector<double> x(2, 1.0, device());
  {
    const MemoryAllowance nothing(device(), 0);
    EXPECT_THROW(multiply(1, a.transpose(), x, 1, y), OutOfMemory);
  }
  multiply(1, a.transpose(), x, 1, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(9, 11));
}

TEST_P(Multiply, ShapesThatDoNotMatchAreNamed) {
  const Csr<double> a(2, 3, device());
  Vector<double> y(5, device());
  const Dense<double> x(4, 7, device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(1, a, x, 0, y); }),
              HasSubstr("a 2 x 3 matrix by a 4 x 7 matrix"));
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(1, x, a, 0, y); }),
              HasSubstr("a 4 x 7 matrix by a 2 x 3 matrix"));
  EXPECT_THAT(
      message_of<InvalidArgument>([&] { multiply(1, a, Vector<double>(3, device()), 0, y); }),
      AllOf(HasSubstr("2 x 1"), HasSubstr("5 x 1")));
}

TEST_P(Multiply, HostDataInOneCall) {
  const auto a = upload(from_rows({{1, 2, 0, 0}, {3, 4, 0, 0}}), Device::cpu());
  const auto blocks =
      to_bsr(upload(from_rows({{0, 0, 1, 2}, {0, 0, 3, 4}}), Device::cpu()), {2, 2});
  const Values x{1, 2, 3, 4};
  for (int round = 0; round < 2; ++round) {
    Values y{1, -1, 1};
    multiply(device(), 1, a, VectorView(4, x.data()), 10, VectorView(2, y.data(), 2));
    EXPECT_THAT(y, ElementsAre(15, -1, 21));
    Vector<double> sized;
    multiply(device(), 1, blocks, VectorView(4, x.data()), 0, sized);
    EXPECT_EQ(sized.device(), Device::cpu());
    EXPECT_THAT(sized.to_vector(), ElementsAre(11, 25));
  }
  Dense<double> y;
  multiply(device(), 1, DenseView(2, 2, x.data()), to_coo(a), 0, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(7, 10, 0, 0, 15, 22, 0, 0));

  const Csr<double> c = multiply(device(), a, a.transpose());
  EXPECT_EQ(c.device(), Device::cpu());
  EXPECT_TRUE(same(download(c), from_rows({{5, 11}, {11, 25}})));
}

TEST(MultiplyAcrossDevices, IsRefusedNamingBoth) {
  if (gpu_count() == 0) GTEST_SKIP() << why_no_gpu();
  const Csr<double> a(2, 2, Device::gpu());
  Vector<double> on_cpu(2);
  Vector<double> on_gpu(2, Device::gpu());
  const auto names_both = AllOf(HasSubstr("gpu:0"), HasSubstr("cpu"));
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(1, a, on_cpu, 0, on_gpu); }), names_both);
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(1, a, on_gpu, 0, on_cpu); }), names_both);
}

}  // namespace
}  // namespace sparsa::test
