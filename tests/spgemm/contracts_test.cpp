// What a sparse x sparse product promises whichever kernel runs it.

#include <complex>
#include <cstdint>
#include <thread>
#include <vector>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/spgemm.hpp>

#include "spgemm/check_product.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Square, with short, mesh-like and long rows.
Reference mixture() {
  Generator make;
  return block_diagonal({make.star_stencil({8, 8, 1}), make.power_law(300, 1200), make.arrow(1100),
                         make.with_unknowns(make.box_stencil({4, 3, 1}), {3, 3})});
}

std::size_t bytes_of(const Csr<double>& a) { return 4 * (a.rows() + 1) + 12 * a.nnz(); }

SPARSA_SUITE_ON_EACH_DEVICE(Spgemm);

TEST_P(Spgemm, ColumnsComeOutSorted) {
  const auto a = upload(from_rows({{1, 2, 3}, {4, 5, 6}}), device());
  const auto b = upload(from_rows({{0, 0, 0, 1}, {2, 0, 0, 0}, {3, 4, 5, 6}}), device());
  const Csr<double> c = a * b;
  EXPECT_EQ(c.device(), device());
  EXPECT_TRUE(same(download(c), from_rows({{13, 12, 15, 19}, {28, 24, 30, 40}})));
  EXPECT_EQ(count_products(a, b), 12);
}

TEST_P(Spgemm, EntriesThatCancelStayStored) {
  const Reference c = download(upload(from_rows({{1, 1}, {0, 1}}), device()) *
                               upload(from_rows({{1, 2}, {-1, 3}}), device()));
  EXPECT_THAT(c.indices, ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(c.values, ElementsAre(0.0, 5.0, -1.0, 3.0));
}

TEST_P(Spgemm, EmptyShapesAndEmptyResults) {
  Generator make;
  for (const auto& [rows, inner, cols] :
       {Grid{0, 0, 0}, Grid{0, 3, 4}, Grid{3, 0, 4}, Grid{3, 4, 0}, Grid{1, 1, 1}}) {
    check_product(make.full(rows, inner), make.full(inner, cols), device());
  }
  check_product(make.scattered(5, 6, {0, 0}), make.full(6, 7), device());
  check_product(make.full(5, 6), make.scattered(6, 7, {0, 0}), device());
  // Both have entries, but they never meet.
  check_product(from_rows({{0, 1}, {0, 2}}), from_rows({{3, 4}, {0, 0}}), device());
}

TEST_P(Spgemm, TakesEveryFormatAndOperation) {
  using T = std::complex<double>;
  Generator make;
  const Reference a = make.scattered(13, 9, {0, 5});
  const Reference b = make.scattered(9, 11, {0, 6});
  const auto expect = [&](const Csr<T>& c, const Reference& left, const Reference& right) {
    EXPECT_TRUE(is_product(download(c), left, right, epsilon<T>));
  };
  const Csr<T> csr_a = upload<T>(a, device());
  const Csr<T> csr_b = upload<T>(b, device());
  const auto in_format = [&](const auto& stored) {
    expect(stored * csr_b, a, b);
    expect(stored.conjugate() * csr_b, conjugated(a), b);
    expect(stored.transpose() * csr_a, transposed(a), a);
    expect(stored.adjoint() * stored, conjugated(transposed(a)), a);
    expect(csr_a * stored.adjoint(), a, conjugated(transposed(a)));
    expect(multiply(csr_b.transpose(), stored.view().transpose()), transposed(b), transposed(a));
  };
  in_format(csr_a);
  in_format(to_csc(csr_a));
  in_format(to_coo(csr_a));
}

TEST_P(Spgemm, DuplicateTripletsAddFirst) {
  const auto a = upload(2, 2, {{1, 0, 2}, {0, 1, 1}, {1, 0, 3}}, device());
  EXPECT_TRUE(same(download(a * a), from_rows({{5, 0}, {0, 5}})));
}

TEST_P(Spgemm, RepeatsBitForBit) {
  const auto a = upload<float>(mixture(), device());
  const Reference first = download(a * a);
  for (int run = 0; run < (slow() ? 1 : 20); ++run) EXPECT_TRUE(same(download(a * a), first));
}

TEST_P(Spgemm, TheResultMayReplaceAnOperand) {
  const Reference before = mixture();
  Csr<double> a = upload(before, device());
  a = a * a;
  EXPECT_TRUE(
      is_product(download(a), rounded<double>(before), rounded<double>(before), epsilon<double>));
}

TEST_P(Spgemm, ThreadsMayShareAnOperand) {
  const auto a = upload(Generator().box_stencil({9, 9, 1}), device());
  const Reference expected = download(a * a);
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] { EXPECT_TRUE(same(download(a * a), expected)); });
  }
}

TEST_P(Spgemm, AShapeMismatchNamesBothShapes) {
  const Csr<double> a(2, 3, device());
  const Csr<double> b(4, 5, device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(a, b); }),
              AllOf(HasSubstr("2 x 3"), HasSubstr("4 x 5")));
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(a.transpose(), b); }), HasSubstr("3 x 2"));
}

TEST(SpgemmAcrossDevices, IsRefused) {
  if (gpu_count() == 0) GTEST_SKIP() << why_no_gpu();
  const Csr<double> on_host(2, 2);
  const Csr<double> on_gpu(2, 2, Device::gpu());
  EXPECT_THAT(message_of<InvalidArgument>([&] { multiply(on_host, on_gpu); }),
              AllOf(HasSubstr("cpu"), HasSubstr("gpu:0")));
}

TEST_P(Spgemm, AResultTooLargeForItsIndicesGivesItsTrueCount) {
  if (emulated()) GTEST_SKIP() << "too much work for an emulated GPU";
  const auto u = upload<float>(filled(Generator().full(50'000, 1), 1), device());
  EXPECT_EQ(count_products(u, u.transpose()), 2'500'000'000);
  EXPECT_THAT(message_of<IndexOverflow>([&] { multiply(u, u.transpose()); }),
              AllOf(HasSubstr("2500000000"), HasSubstr("int64_t")));
}

TEST_P(Spgemm, RunningOutOfMemoryAnywhereHarmsNothing) {
  const Reference before = rounded<double>(mixture());
  const auto a = upload(before, device());
  const std::size_t in_use = device().memory_usage().in_use;
  const auto fits_in = [&](std::size_t bytes) {
    const MemoryAllowance allowance(device(), bytes);
    try {
      EXPECT_TRUE(is_product(download(a * a), before, before, epsilon<double>));
      return true;
    } catch (const OutOfMemory& error) {
      EXPECT_THAT(error.what(), AllOf(HasSubstr("asked for"), HasSubstr("free")));
      return false;
    }
  };
  EXPECT_FALSE(fits_in(0));
  for (std::size_t bytes = 4096; !fits_in(bytes); bytes *= slow() ? 4 : 2) {
    ASSERT_EQ(device().memory_usage().in_use, in_use) << "with " << bytes << " bytes";
  }
  EXPECT_TRUE(same(download(a), before));
}

TEST_P(Spgemm, ScratchFollowsInputsAndResult) {
  constexpr std::size_t small_constant = 4 << 20;
  Generator make;
  const std::int64_t size = slow() ? 40 : 600;
  const Reference ones = filled(make.full(size, size), 1);
  const Reference wide = make.scattered(size, 2'000'000'000, {50, 150});
  for (const Reference& right : {ones, wide}) {
    const auto a = upload(right.cols == size ? ones : make.full(8, size), device());
    const auto b = upload(right, device());
    device().reset_peak_memory();
    const Csr<double> c = a * b;
    const MemoryUsage usage = device().memory_usage();
    EXPECT_LE(usage.peak - usage.in_use, bytes_of(a) + bytes_of(b) + bytes_of(c) + small_constant);
    if (right.cols == size) {
      EXPECT_TRUE(same(download(c), filled(ones, static_cast<double>(size))));
    }
  }
}

}  // namespace
}  // namespace sparsa::test
