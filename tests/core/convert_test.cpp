#include <algorithm>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/instruction_sets.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using std::int64_t;
using testing::ElementsAre;

/// Expects the very bits of a plain sum in input order, as given and after each of several sorts.
template <Index I = std::int32_t>
void check_triplets(int64_t rows, int64_t cols, std::vector<Triplet> triplets, Device device) {
  const Reference expected = rounded<double>(from_triplets(rows, cols, triplets));
  const auto check = [&](const char* order) {
    EXPECT_TRUE(same(download(to_csr(upload<double, I>(rows, cols, triplets, device))), expected))
        << order;
  };
  check("as given");
  std::ranges::stable_sort(triplets, {}, &Triplet::row);
  check("sorted by row");
  std::ranges::stable_sort(triplets, {}, &Triplet::col);
  check("sorted by column");
  std::ranges::stable_sort(triplets, {}, &Triplet::row);
  check("sorted");
  triplets = triplets_of(expected);
  check("sorted and summed");
}

void check_transpose(const Reference& a, Device device) {
  EXPECT_TRUE(
      same(download(to_csr(upload(a, device).transpose())), rounded<double>(transposed(a))));
}

SPARSA_SUITE_ON_EACH_DEVICE(Conversions);

TEST_P(Conversions, BetweenAllFormatsInAllTypes) {
  const Reference a = Generator().scattered(37, 23, {0, 9});
  const Reference adjoint = conjugated(transposed(a));
  for_each_type_pair([&]<class T, class I> {
    const auto csr = upload<T, I>(a, device());
    const auto expect = [&](const Csr<T, I>& actual, const Reference& expected) {
      EXPECT_EQ(actual.device(), device());
      EXPECT_TRUE(same(download(actual), rounded<T>(expected)));
    };
    expect(to_csc(csr).transpose(), transposed(a));
    expect(to_csr(to_csc(to_coo(csr))), a);
    expect(to_csr(to_coo(to_csc(csr))), a);
    expect(to_csr(csr.adjoint()), adjoint);
    expect(to_csr(to_coo(csr.adjoint())), adjoint);
    expect(to_csr(to_coo(csr).adjoint()), adjoint);
  });
}

TEST_P(Conversions, TripletsInAllTypes) {
  const std::vector<Triplet> triplets = Generator().triplets(20, 15, 400);
  const Reference expected = from_triplets(20, 15, triplets);
  for_each_type_pair([&]<class T, class I> {
    EXPECT_TRUE(close(download(to_csr(upload<T, I>(20, 15, triplets, device()))),
                      rounded<T>(expected), filled(expected, 8), epsilon<T>));
  });
}

TEST_P(Conversions, LeaveTripletsAsTheyWereAndReadThemAfresh) {
  Coo<double> coo(2, 2, {1, 0, 1, 0}, {1, 1, 1, 0}, {1, 2, 3, 4}, device());
  EXPECT_TRUE(same(download(to_csr(coo)), from_rows({{4, 2}, {0, 4}})));
  const std::vector<double> tenfold{10, 20, 30, 40};
  copy(tenfold.data(), Device::cpu(), coo.values(), device(), 4);
  EXPECT_TRUE(same(download(to_csr(coo)), from_rows({{40, 20}, {0, 40}})));

  using testing::FieldsAre;
  EXPECT_THAT(download(to_coo(coo)), ElementsAre(FieldsAre(1, 1, 10.0), FieldsAre(0, 1, 20.0),
                                                 FieldsAre(1, 1, 30.0), FieldsAre(0, 0, 40.0)));
}

TEST_P(Conversions, KeepZerosAndSumsThatCancel) {
  const Reference a = download(to_csr(upload(2, 2, {{1, 0, 5}, {0, 1, 0}, {1, 0, -5}}, device())));
  EXPECT_THAT(a.indices, ElementsAre(1, 0));
  EXPECT_THAT(a.values, ElementsAre(0.0, 0.0));
}

TEST_P(Conversions, OfEmptyShapes) {
  for (const auto& [rows, cols] : {std::pair(0, 0), std::pair(0, 4), std::pair(3, 0)}) {
    const Csc<double> csc(rows, cols, device());
    const Reference expected = from_triplets(rows, cols, {});
    EXPECT_TRUE(same(download(to_csr(to_csc(to_csr(csc)).to(Device::cpu()))), expected));
    EXPECT_TRUE(same(download(to_csr(to_coo(csc))), expected));
  }
}

TEST_P(Conversions, OfRandomShapes) {
  Generator make;
  for (int round = 0; round < (slow() ? 6 : 40); ++round) {
    SCOPED_TRACE(round);
    const auto size = [&] { return make.integer({1, make.integer({1, 90})}); };
    const int64_t rows = size();
    const int64_t cols = size();
    check_triplets(rows, cols, make.triplets(rows, cols, size() * size()), device());
    check_transpose(make.scattered(rows, cols, {0, size()}), device());
  }
}

TEST_P(Conversions, OfPatternsThatAreSymmetricOrNearly) {
  Generator make;
  std::vector<Triplet> graph = triplets_of(make.power_law(700, 3000));
  for (const Triplet& entry : std::vector(graph))
    graph.push_back({entry.col, entry.row, make.value()});
  for (const Reference& a : {make.box_stencil({7, 6, 5}), make.arrow(1500), make.full(40, 40),
                             from_triplets(700, 700, graph)}) {
    for_each_type_pair([&]<class T, class I> {
      EXPECT_TRUE(
          same(download(to_csr(upload<T, I>(a, device()).transpose())), rounded<T>(transposed(a))));
    });
    for (const int64_t lost : {int64_t{1}, a.nnz() / 2, a.nnz() - 2}) {
      std::vector<Triplet> entries = triplets_of(a);
      entries.erase(entries.begin() + lost);
      check_transpose(from_triplets(a.rows, a.cols, entries), device());
    }
    check_transpose(make.thinned(a, 2), device());
  }
}

TEST_P(Conversions, OfRowsOfEveryLength) {
  Generator make;
  std::vector<Triplet> triplets;
  int64_t row = 0;
  for (const int64_t length : {1, 2, 8, 9, 16, 17, 33, 64, 65, 129, 256, 257, 512, 513, 3000}) {
    for (const int64_t cols : {length, int64_t{1} << 30}) {
      for (int64_t k = 0; k < length; ++k) {
        triplets.push_back({row, make.integer({0, cols - 1}), make.value()});
      }
      row += 2;
    }
  }
  const auto check = [&] {
    check_triplets(row, 1 << 30, triplets, device());
    check_triplets<int64_t>(row, 1 << 30, triplets, device());
  };
  device().is_gpu() ? check() : for_each_instruction_set(check);
}

TEST_P(Conversions, WithColumnsInTheBillionsTakeLittleMemory) {
  Generator make;
  const MemoryAllowance allowance(device(), 8 << 20);
  constexpr int64_t most = std::numeric_limits<std::int32_t>::max();
  check_triplets(9, most, make.triplets(9, most, 2000), device());
  check_triplets(2, most, make.triplets(2, most, 2000), device());
  check_triplets<int64_t>(3, int64_t{1} << 50, make.triplets(3, int64_t{1} << 50, 2000), device());
}

TEST_P(Conversions, LargeEnoughForManyThreads) {
  if (emulated()) GTEST_SKIP() << "too much work for an emulated GPU";
  Generator make;
  const Reference banded = make.star_stencil({30'000, 1, 1});
  const Reference scattered = make.scattered(9000, 70'001, {0, 18});
  const Reference hubs = make.arrow(30'000);
  for (const int count : {1, 5}) {
    const ThreadCount threads(count);
    for (const Reference& a : {banded, scattered, hubs}) check_transpose(a, device());
  }
  const ThreadCount threads(5);
  check_transpose(make.scattered(700, 3'000'000, {100, 100}), device());
  check_triplets(30'000, 30'000, triplets_of(transposed(banded)), device());
  check_triplets(50'000, 7, make.triplets(50'000, 7, 90'000), device());
  check_triplets(2, 50'000, make.triplets(2, 50'000, 90'000), device());
  check_triplets(400'000, 9, make.triplets(200'000, 9, 3), device());
}

TEST(ConversionsOnCpu, LongRowsGoInStripsOfColumns) {
  Generator make;
  const ThreadCount threads(3);
  check_transpose(make.rows_of_lengths({30'000, 0, 1, 40'000, 35'000}, 45'000), Device::cpu());
  check_transpose(make.box_stencil({9, 9, 9}, 2), Device::cpu());
  check_transpose(make.full(900, 40), Device::cpu());
}

TEST(ConversionsOnCpu, NeedLittleMemoryBesideTheirResult) {
  const Device cpu = Device::cpu();
  const ThreadCount threads(16);
  const auto coo = upload(40'000, 40'000, Generator().triplets(40'000, 40'000, 400'000), cpu);
  cpu.reset_peak_memory();
  const Csr<double> a = to_csr(coo);
  const MemoryUsage usage = cpu.memory_usage();
  EXPECT_LT(usage.peak - usage.in_use, 12 * a.nnz() * 9 / 10);
}

}  // namespace
}  // namespace sparsa::test
