// What is particular to products with dense operands on the CPU: each kernel, in each instruction
// set.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include <sparsa/multiply.hpp>

#include "multiply/check_multiply.hpp"
#include "support/generate.hpp"
#include "support/instruction_sets.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

const Device cpu = Device::cpu();

void check_in_each_set(const Reference& a, const Multiplication& how) {
  for_each_instruction_set([&] { check_multiply(a, how, cpu); });
}

TEST(MultiplyOnCpu, ManyShortRowsOfChangingLength) {
  const ThreadCount alone(1);
  std::vector<std::int64_t> lengths;
  for (const std::int64_t longest : {4, 10, 18, 0}) {
    for (std::int64_t row = 0; row < 2100; ++row) lengths.push_back(row * 7 % (longest + 1));
  }
  lengths[1000] = 129;
  lengths[3000] = 600;
  const Reference a = Generator().rows_of_lengths(lengths, 700);
  check_in_each_set(a, {});
  check_multiply(a, {.y = Storage::reversed, .beta = 2, .types = Types::each_value}, cpu);
}

TEST(MultiplyOnCpu, RunsOfRowsOfOneLength) {
  std::vector<std::int64_t> lengths;
  for (std::int64_t length = 0; length < 12; ++length) lengths.insert(lengths.end(), 30, length);
  const Reference a = Generator().rows_of_lengths(lengths, 50);
  check_in_each_set(a, {.types = Types::each_pair});
  check_multiply(a, {.y = Storage::reversed, .beta = 2}, cpu);
}

TEST(MultiplyOnCpu, RowsOfAnyRemainder) {
  const Reference a = Generator().scattered(60, 40, {0, 25});
  for (const Op op : {Op::none, Op::conjugate}) {
    check_in_each_set(a, {.op = op, .alpha = 2, .types = Types::each_pair});
  }
}

TEST(MultiplyOnCpu, TwinRows) {
  Generator make;
  const Reference a = make.with_unknowns(make.scattered(40, 40, {1, 9}), {1, 8});
  for (const bool prepared : {false, true}) {
    check_in_each_set(a, {.prepared = prepared, .types = Types::each_pair});
    check_multiply(a, {.prepared = prepared, .y = Storage::reversed, .beta = 2}, cpu);
  }
}

TEST(MultiplyOnCpu, RowsThatDifferInOneColumn) {
  constexpr std::int64_t length = 19;
  std::vector<Triplet> entries;
  for (int row = 0; row < 3 * length; ++row) {
    for (int k = 0; k < length; ++k) {
      const bool moved = row % 3 == 2 && k == row / 3;
      entries.push_back({row, 2 * k + (moved ? 1 : 0), Scalar(row + k)});
    }
  }
  const Reference a = from_triplets(3 * length, 2 * length, entries);
  for (const bool prepared : {false, true}) check_in_each_set(a, {.prepared = prepared});
}

TEST(MultiplyOnCpu, RowsLongerThanAThreadsShare) {
  const ThreadCount threads(5);
  Generator make;
  const Reference a = make.rows_of_lengths({3, 20'000, 0, 17'000, 9, 9, 9, 9, 9, 21'000}, 22'000);
  check_in_each_set(a, {});
  check_multiply(a, {.prepared = true, .y = Storage::reversed, .beta = 2}, cpu);
  check_multiply(a, {.op = Op::conjugate, .columns = 3, .types = Types::each_value}, cpu);
  check_multiply(a, {.format = Format::bsr, .block = {2, 1}, .columns = 2, .beta = 2}, cpu);
}

TEST(MultiplyOnCpu, ValuesStoredByColumnsOnOneThread) {
  const ThreadCount alone(1);
  check_multiply(
      Generator().scattered(60, 40, {0, 25}),
      {.format = Format::csc, .y = Storage::reversed, .beta = 2, .types = Types::each_value}, cpu);
}

TEST(MultiplyOnCpu, SharesLargerThanTheCacheGiveTheSameBitsInEitherDirection) {
  const ThreadCount threads(2);
  for (const std::int64_t side : {27, 38}) {
    const Reference a = Generator().star_stencil({side, side, side});
    for (const bool prepared : {false, true})
      check_multiply(a, {.prepared = prepared, .beta = 2}, cpu);
  }
}

TEST(MultiplyOnCpu, BandsOfAnyWidth) {
  const Reference a = Generator().scattered(12, 12, {0, 5});
  for (const std::int64_t columns : {2, 3, 5, 8, 9, 16, 19, 35, 67}) {
    check_in_each_set(a, {.columns = columns, .alpha = 2, .beta = 3, .types = Types::each_value});
    for (const int side : {2, 3, 4}) {
      check_in_each_set(a, {.format = Format::bsr, .block = {side, side}, .columns = columns});
    }
  }
}

TEST(MultiplyOnCpu, SquareBlocks) {
  const Reference a = Generator().scattered(24, 48, {0, 5});
  for (const int side : {2, 3, 4, 6, 8}) {
    for (const Layout layout : {Layout::row_major, Layout::col_major}) {
      check_in_each_set(
          a, {.format = Format::bsr, .block = {side, side, layout}, .types = Types::each_value});
    }
  }
}

TEST(MultiplyOnCpu, EachKindOfSlice) {
  Generator make;
  const Reference a = block_diagonal({make.star_stencil({40, 5, 1}), make.power_law(300, 2000),
                                      make.full(1, 400), make.scattered(30, 70'000, {2, 4})});
  check_in_each_set(a, {.prepared = true});
  check_multiply(a, {.prepared = true, .beta = 2, .types = Types::each_pair}, cpu);
}

TEST(MultiplyOnCpu, OperandsLargerThanTheCache) {
  constexpr std::int64_t size = 40'000;
  constexpr std::int64_t columns = 64;
  const Reference a = filled(Generator().scattered(size, size, {1, 3}), 1);
  const Csr<double> matrix = upload(a, cpu);
  Dense<double> x(size, columns, cpu, Layout::row_major);
  std::iota(x.data(), x.data() + x.size(), 0);
  std::vector<double> expected(x.size());
  for (const Triplet& entry : triplets_of(a)) {
    double* const row = &expected[entry.row * columns];
    for (std::int64_t j = 0; j < columns; ++j) row[j] += entry.col * columns + j;
  }
  for_each_instruction_set([&] {
    Dense<double> y(size, columns, -1.0, cpu, Layout::row_major);
    multiply(1, matrix, x, 0, y);
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), y.data()));
  });
}

TEST(MultiplyOnCpu, ALongRowTakesNoBuffer) {
  const ThreadCount threads(4);
  const auto a = upload(Generator().rows_of_lengths({3, 60'000, 5, 0}, 60'000), cpu);
  const Vector<double> x(a.cols(), 1.0);
  Vector<double> y(a.rows());
  const std::size_t before = cpu.memory_usage().allocations;
  multiply(1, a, x, 0, y);
  EXPECT_EQ(cpu.memory_usage().allocations, before);
}

}  // namespace
}  // namespace sparsa::test
