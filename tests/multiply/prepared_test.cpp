// Prepared matrices: each kind of row that a layout treats in its own way, and the snapshot's life.

#include <cstdint>
#include <limits>
#include <thread>
#include <utility>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "multiply/check_multiply.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using namespace std::complex_literals;
using testing::ElementsAre;
using testing::HasSubstr;

SPARSA_SUITE_ON_EACH_DEVICE(Prepare);

/// Copies of `a` along the diagonal, enough for the device to give them a layout of their own.
Reference enlarged(const Reference& a, Device device) {
  const std::int64_t entries = is_emulated(device) ? 9'000 : 300'000;
  return Generator().with_new_values(
      block_diagonal(std::vector<Reference>(entries / a.nnz() + 1, a)));
}

void check_prepared(const Reference& small, Device device, Types types = Types::double_only) {
  const Reference a = enlarged(small, device);
  check_multiply(a, {.prepared = true, .types = types}, device);
  check_multiply(a,
                 {.prepared = true,
                  .op = Op::adjoint,
                  .x = Storage::reversed,
                  .y = Storage::padded_rows,
                  .beta = {0.5, 2},
                  .types = types == Types::each_pair ? Types::each_value : types},
                 device);
}

std::vector<double> times_ones(const auto& a) {
  return Vector<double>(a * Vector<double>(a.cols(), 1.0, a.device())).to_vector();
}

TEST_P(Prepare, Stencils) {
  check_prepared(Generator().star_stencil({45, 9, 4}), device());
  check_prepared(Generator().box_stencil({11, 5, 4}), device());
}

TEST_P(Prepare, SeveralUnknownsANode) {
  Generator make;
  check_prepared(make.with_unknowns(make.box_stencil({5, 4, 3}), {1, 4}), device());
}

TEST_P(Prepare, RowsThatAlmostRepeat) {
  std::vector<Triplet> entries;
  for (std::int64_t row = 0; row < 200; ++row) {
    for (std::int64_t k = 0; k < 20; ++k) {
      const std::int64_t shift = row % 7 < 4 ? row : row / 7 * 7;
      entries.push_back({row, 3 * k + shift + (k == row % 60 ? 1 : 0), 1});
    }
  }
  check_prepared(from_triplets(200, 300, entries), device());
}

TEST_P(Prepare, ColumnsOnEitherSideOfSixteenBits) {
  std::vector<Triplet> entries;
  const std::int64_t rows = emulated() ? 4'500 : 150'000;
  for (std::int64_t row = 0; row < rows; ++row) {
    entries.push_back({row, 7, 1.5});
    entries.push_back({row, 7 + 65'534 + row / 100 % 3 - row % 5, -0.25});
  }
  check_prepared(from_triplets(rows, 70'000, entries), device());
}

TEST_P(Prepare, RowsOfEveryLength) {
  std::vector<std::int64_t> lengths{1025, 0, 0, 513, 512, 511, 257, 256, 1024, 3000};
  for (std::int64_t row = 0; row < 300; ++row) lengths.push_back(row % 11 == 0 ? row : row % 4);
  lengths.insert(lengths.end(), 40, 0);
  check_prepared(Generator().rows_of_lengths(lengths, 4000), device(), Types::each_pair);
}

TEST_P(Prepare, OnlyLongRows) {
  check_prepared(Generator().full(3, 1500), device());
  check_prepared(Generator().full(2, 20'000), device());
}

TEST_P(Prepare, InfinityReachesOnlyTheRowsThatReadIt) {
  const Reference a = filled(enlarged(Generator().scattered(90, 90, {0, 40}), device()), 1);
  std::vector<double> x(a.cols, 1);
  x[0] = std::numeric_limits<double>::infinity();
  const auto y = Vector<double>(prepare(upload(a, device())) * Vector<double>(x, device()));
  std::vector<double> expected(a.rows);
  for (const Triplet& entry : triplets_of(a)) expected[entry.row] += x[entry.col];
  EXPECT_EQ(y.to_vector(), expected);
}

TEST_P(Prepare, KeepsItsValuesUntilItIsRefreshed) {
  Generator make;
  const Reference ones = filled(enlarged(make.scattered(80, 70, {0, 30}), device()), 1);
  const Csr<double> twos = upload(filled(ones, 2), device());
  Csr<double> a = upload(ones, device());
  const auto forward = times_ones(a);
  const auto backward = times_ones(a.transpose());

  auto p = prepare(a);
  const auto transposed = p.transpose();
  copy(twos.values(), device(), a.values(), device(), a.nnz());
  EXPECT_EQ(times_ones(p), forward);
  EXPECT_EQ(times_ones(transposed), backward);

  p.refresh(a);
  EXPECT_EQ(times_ones(p), times_ones(twos));
  EXPECT_EQ(times_ones(transposed), times_ones(twos.transpose()));

  p.refresh(to_coo(upload(ones, device())));
  p.refresh(p);
  EXPECT_EQ(times_ones(p), forward);
  EXPECT_EQ(times_ones(transposed), backward);
}

TEST_P(Prepare, RefreshesBlocksInAnyLayout) {
  const auto a = upload(from_rows({{1, 2, 0, 0, 5, 6}, {3, 4, 0, 0, 7, 8}}), device());
  auto p = prepare(to_bsr(a, {2, 2})).transpose();
  EXPECT_THAT(times_ones(p), ElementsAre(4, 6, 0, 0, 12, 14));
  p.refresh(to_bsr(Csr<double>(2 * a), {2, 2}, Layout::col_major).transpose());
  EXPECT_THAT(times_ones(p), ElementsAre(8, 12, 0, 0, 24, 28));
  EXPECT_THAT(times_ones(p.transpose()), ElementsAre(28, 44));
}

TEST_P(Prepare, RefusesAnotherPattern) {
  auto p = prepare(upload(from_rows({{1, 2, 0}, {0, 3, 4}}), device()));
  for (const Reference& other :
       {from_rows({{0, 5, 6}, {0, 7, 8}}), from_rows({{1, 2, 3}, {0, 0, 4}}), from_rows({{1}})}) {
    EXPECT_THAT(message_of<InvalidArgument>([&] { p.refresh(upload(other, device())); }),
                HasSubstr("another pattern"));
  }
  EXPECT_THAT(times_ones(p), ElementsAre(3, 7));
  EXPECT_THAT(times_ones(p.transpose()), ElementsAre(1, 5, 4));
  EXPECT_THAT(times_ones(p), ElementsAre(3, 7));
}

TEST_P(Prepare, WorksInExpressions) {
  const auto a = upload<Scalar>(from_rows({{1.0 + 1i, 2}, {0, 3i}}), device());
  const auto p = prepare(a);
  Vector<Scalar> x(std::vector<Scalar>{1, 1i}, device());
  const auto evaluated = [](const auto& e) { return Vector<Scalar>(e).to_vector(); };
  EXPECT_THAT(evaluated(p.conjugate() * x), ElementsAre(1.0 + 1i, 3.0));
  EXPECT_THAT(evaluated(2.0 * p.adjoint() * x - x), ElementsAre(1.0 - 2i, 10.0 - 1i));
  EXPECT_THAT(evaluated(x * p), ElementsAre(1.0 + 1i, -1.0));
  const auto of_temporary = prepare(a.conjugate()).adjoint() * x;
  EXPECT_THAT(evaluated(of_temporary), ElementsAre(1.0 + 1i, -1.0));
  x = p * x;
  EXPECT_THAT(x.to_vector(), ElementsAre(1.0 + 3i, -3.0));
  EXPECT_TRUE(same(download(to_csr(p)), download(a)));
}

TEST_P(Prepare, ReportsItsMemoryAndThenAllocatesNothing) {
  const Csr<double> a = upload(enlarged(Generator().box_stencil({9, 6, 5}), device()), device());
  const Vector<double> x(a.cols(), 1.0, device());
  Vector<double> y(a.rows(), 0.0, device());
  const std::size_t before = device().memory_usage().in_use;
  const auto p = prepare(a);
  const auto held = [&] { return static_cast<double>(device().memory_usage().in_use - before); };
  EXPECT_NEAR(static_cast<double>(p.memory_bytes()), held(), 0.01 * held());
  multiply(1, p, x, 0, y);
  multiply(1, p.transpose(), x, 0, y);
  EXPECT_NEAR(static_cast<double>(p.memory_bytes()), held(), 0.01 * held());

  device().reset_peak_memory();
  multiply(1, p, x, 0, y);
  multiply(1, p.transpose(), x, 0, y);
  EXPECT_EQ(device().memory_usage().peak, device().memory_usage().in_use);
}

TEST_P(Prepare, ThreadsShareTheFirstTransposedProduct) {
  const Csr<double> a = upload(filled(Generator().scattered(60, 50, {0, 9}), 1), device());
  const auto expected = times_ones(a.transpose());
  const auto p = prepare(a);
  std::vector<std::vector<double>> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results) threads.emplace_back([&] { result = times_ones(p.transpose()); });
  }
  EXPECT_THAT(results, testing::Each(expected));
}

TEST_P(Prepare, EmptyMatrices) {
  EXPECT_THAT(times_ones(prepare(Csr<double>(2, 0, device()))), ElementsAre(0, 0));
  EXPECT_THAT(times_ones(prepare(Csr<double>(0, 2, device())).transpose()), ElementsAre(0, 0));
  Prepared<double> none;
  none.refresh(Csr<double>());
  EXPECT_EQ(none.rows() + none.cols() + none.nnz() + none.memory_bytes(), 0);
}

}  // namespace
}  // namespace sparsa::test
