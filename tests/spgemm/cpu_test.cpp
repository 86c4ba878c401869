// What is particular to sparse x sparse products on the CPU: threads, tasks and instruction sets.

#include <vector>

#include <sparsa/error.hpp>
#include <sparsa/spgemm.hpp>

#include "spgemm/check_product.hpp"
#include "support/compare.hpp"
#include "support/generate.hpp"
#include "support/instruction_sets.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

const Device cpu = Device::cpu();

/// Enough work for many tasks, which end within runs of like rows too.
Reference every_kind_of_row() {
  Generator make;
  return block_diagonal({make.star_stencil({3000, 3, 1}), make.box_stencil({40, 4, 3}),
                         make.with_unknowns(make.box_stencil({7, 6, 1}), {1, 7}), make.full(70, 70),
                         make.power_law(3000, 12'000), make.scattered(9000, 9000, {0, 4})});
}

TEST(SpgemmOnCpu, BitsDependOnNeitherThreadsNorInstructionSet) {
  const Reference a = every_kind_of_row();
  for_each_value_type([&]<class T> {
    const auto matrix = upload<T>(a, cpu);
    const Reference first = download(matrix * matrix);
    EXPECT_TRUE(is_product(first, rounded<T>(a), rounded<T>(a), epsilon<T>));
    for_each_instruction_set([&] {
      for (const int threads : {1, 7}) {
        const ThreadCount count(threads);
        EXPECT_TRUE(same(download(matrix * matrix), first)) << threads << " threads";
      }
    });
  });
}

TEST(SpgemmOnCpu, WorksInsideACallersParallelRegion) {
  const auto a = upload(every_kind_of_row(), cpu);
  const Reference expected = download(a * a);
  std::vector<Csr<double>> results(3);
#pragma omp parallel for num_threads(3)
  for (Csr<double>& c : results) {
    c = a * a;
  }
  for (const Csr<double>& c : results) EXPECT_TRUE(same(download(c), expected));
}

TEST(SpgemmOnCpu, AThreadThatRunsOutOfMemoryThrowsToTheCaller) {
  const ThreadCount count(4);
  const auto a = upload(every_kind_of_row(), cpu);
  const Csr<double> c = a * a;
  // Room for the result, but not for the threads' tables beside it.
  const MemoryAllowance allowance(cpu, 4 * (c.rows() + 1) + 12 * c.nnz() + 3 * a.rows());
  EXPECT_THROW(a * a, OutOfMemory);
}

TEST(SpgemmOnCpu, ColumnsThatShareTheirLowBits) {
  Generator make;
  const Reference stencil = make.box_stencil({12, 5, 1});
  const Reference nodes = make.with_unknowns(make.star_stencil({9, 1, 1}), {3, 3});
  for (const Reference& a : {stencil, nodes, make.star_stencil({12, 5, 1})}) {
    // Narrow enough for a bit set, and far too wide for one.
    for (const int shift : {16, 36}) {
      Reference b = make.with_new_values(a);
      for (std::int64_t& col : b.indices) col = (col / 12 << shift) + col % 12;
      b.cols = (b.cols / 12 + 1) << shift;
      check_product(a, b, cpu);
    }
  }
}

TEST(SpgemmOnCpu, RowsThatAreShiftedInOnlyOneFactor) {
  Generator make;
  const Reference stencil = make.box_stencil({30, 4, 1});
  check_product(stencil, make.thinned(stencil, 40), cpu);
  check_product(make.thinned(stencil, 40), stencil, cpu);
  check_product(stencil, make.full(120, 9), cpu);
}

TEST(SpgemmOnCpu, ShortRowsWithMoreResultsThanTheFirstPassCanKeep) {
  Generator make;
  const Reference a = rounded<double>(make.scattered(20'000, 50, {0, 6}));
  const Reference b = rounded<double>(make.scattered(50, 9000, {6, 12}));
  for (const int threads : {1, 3}) {
    const ThreadCount count(threads);
    EXPECT_TRUE(is_product(download(upload(a, cpu) * upload(b, cpu)), a, b, epsilon<double>));
  }
}

TEST(SpgemmOnCpu, CrowdedRowsGiveTheSameBitsAsInAWiderMatrix) {
  Generator make;
  // More results than the first pass can keep, and crowded rows that twins follow.
  const Reference left = block_diagonal({make.scattered(700, 60, {10, 20}), make.full(3, 9)});
  const auto a = upload(left, cpu);
  for (const std::int64_t cols : {1000, 5001}) {
    Reference b = rounded<double>(make.scattered(69, cols, {40, 60}));
    const Reference narrow = download(a * upload(b, cpu));
    EXPECT_TRUE(is_product(narrow, rounded<double>(left), b, epsilon<double>));
    b.cols = 1 << 20;
    for_each_instruction_set([&] {
      Reference wide = download(a * upload(b, cpu));
      wide.cols = cols;
      EXPECT_TRUE(same(wide, narrow));
    });
  }
}

TEST(SpgemmOnCpu, TwinRowsTooLongToShareLanes) {
  Generator make;
  check_product(make.full(3, 6), make.scattered(6, 200'000, {12'000, 16'000}), cpu);
}

}  // namespace
}  // namespace sparsa::test
