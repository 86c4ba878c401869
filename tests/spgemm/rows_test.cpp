// Products whose rows have each of the characters by which the back ends choose a kernel.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include <sparsa/spgemm.hpp>

#include "spgemm/check_product.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using std::int64_t;

constexpr int64_t most_32_bit_columns = std::numeric_limits<std::int32_t>::max();
constexpr int64_t a_trillion_columns = int64_t{1} << 40;

/// A left factor for B whose rows make exactly these numbers of products.
Reference rows_with_products(Generator& make, const std::vector<int64_t>& counts,
                             const Reference& b) {
  std::vector<Triplet> entries;
  for (int64_t row = 0; row < std::ssize(counts); ++row) {
    std::set<int64_t> used;
    for (int64_t left = counts[row]; left > 0;) {
      const int64_t k = make.integer({0, b.rows - 1});
      if (b.length(k) > left || !used.insert(k).second) continue;
      entries.push_back({row, k, make.value()});
      left -= b.length(k);
    }
  }
  return from_triplets(std::ssize(counts), b.rows, entries);
}

std::vector<int64_t> around_powers_of_two(int64_t largest) {
  std::vector<int64_t> counts;
  for (int64_t n = 1; n <= largest; n *= 2) counts.insert(counts.end(), {n - 1, n, n + 1});
  return counts;
}

SPARSA_SUITE_ON_EACH_DEVICE(SpgemmRows);

TEST_P(SpgemmRows, StarStencils) {
  Generator make;
  for (const Grid grid : {Grid{300, 1, 1}, Grid{23, 17, 1}, Grid{9, 7, 6}}) {
    check_product(make.star_stencil(grid), make.star_stencil(grid), device());
  }
}

TEST_P(SpgemmRows, FewEntriesInA) {
  Generator make;
  for (const int64_t longest : {1, 2, 4, 8, 9}) {
    SCOPED_TRACE(longest);
    check_product(make.scattered(300, 200, {0, longest}), make.scattered(200, 90, {0, 9}),
                  device());
  }
}

TEST_P(SpgemmRows, FewEntriesInAButLongRowsInB) {
  Generator make;
  check_product(make.scattered(30, 12, {1, 3}),
                make.rows_of_lengths({0, 1, 2, 31, 33, 64, 65, 255, 257, 600, 1500, 5000}, 9000),
                device());
}

TEST_P(SpgemmRows, ProductCountsAroundEachPowerOfTwo) {
  Generator make;
  // From nearly every product a duplicate to none.
  for (const int64_t cols : {int64_t{40}, int64_t{700}, int64_t{50'000}, most_32_bit_columns}) {
    for (const int64_t longest_in_b : {3, 40}) {
      SCOPED_TRACE(testing::Message() << cols << " columns, rows up to " << longest_in_b);
      const Reference b = make.scattered(3000, cols, {0, longest_in_b});
      check_product(rows_with_products(make, around_powers_of_two(2048), b), b, device());
    }
  }
}

TEST_P(SpgemmRows, ManyRowsOfEachProductCount) {
  Generator make;
  const Reference b = make.scattered(1000, 3000, {1, 24});
  for (const int64_t most : {32, 64, 128, 256, 512, 1024}) {
    SCOPED_TRACE(most);
    std::vector<int64_t> counts(37);
    for (int64_t& count : counts) count = make.integer({most / 2 + 1, most});
    check_product(rows_with_products(make, counts, b), b, device());
  }
}

TEST_P(SpgemmRows, LongRowsOfAThatMeetMostlyEmptyRowsOfB) {
  Generator make;
  std::vector<int64_t> lengths(3000);
  for (const int64_t row : make.sample(60, 3000)) lengths[row] = make.integer({1, 6});
  check_product(make.rows_of_lengths({3000, 0, 9, 33, 70, 300, 600, 1100, 2500}, 3000),
                make.rows_of_lengths(lengths, 500), device());
}

TEST_P(SpgemmRows, BoxStencils) {
  Generator make;
  check_product(make.box_stencil({19, 11, 1}), make.box_stencil({19, 11, 1}), device());
  check_product(make.box_stencil({7, 6, 5}), make.box_stencil({7, 6, 5}), device());
  check_product(make.box_stencil({12, 9, 1}, 3), make.box_stencil({12, 9, 1}, 3), device());
}

TEST_P(SpgemmRows, SeveralUnknownsANode) {
  Generator make;
  for (const int64_t unknowns : {2, 3, 4, 6}) {
    SCOPED_TRACE(unknowns);
    const Reference mesh = make.box_stencil({unknowns < 4 ? 9 : 5, unknowns < 6 ? 5 : 4, 1});
    const Reference a = make.with_unknowns(mesh, {unknowns, unknowns});
    check_product(a, make.with_new_values(a), device());
  }
}

TEST_P(SpgemmRows, UnevenUnknownsANode) {
  Generator make;
  const Reference a = make.with_unknowns(make.box_stencil({6, 4, 1}), {0, 7});
  check_product(a, make.with_new_values(a), device());
  // Rows that look alike but are not, on either side.
  check_product(make.thinned(a, 60), a, device());
  check_product(a, make.thinned(a, 60), device());
}

TEST_P(SpgemmRows, RowsOfEqualLengthThatDifferInOneColumn) {
  Generator make;
  std::vector<Triplet> entries;
  for (int64_t row = 0; row < 40; ++row) {
    for (int64_t k = 0; k < 40; ++k) entries.push_back({row, 2 * k + (k == row), make.value()});
  }
  const Reference a = from_triplets(40, 80, entries);
  check_product(a, make.scattered(80, 150, {5, 20}), device());
  check_product(make.scattered(30, 40, {5, 30}), a, device());
}

TEST_P(SpgemmRows, ManyRowsWithOnePattern) {
  Generator make;
  check_product(make.full(19, 23), make.full(23, 70), device());
  check_product(make.full(7, 40), make.scattered(40, 100'000, {50, 120}), device());
}

TEST_P(SpgemmRows, LongRowsOfBThatOverlap) {
  Generator make;
  check_product(make.scattered(12, 60, {20, 50}), make.scattered(60, 130, {33, 100}), device());
  check_product(make.scattered(6, 50, {20, 40}), make.scattered(50, 900, {257, 700}), device());
  check_product(make.scattered(3, 30, {10, 30}), make.scattered(30, 4000, {1500, 3000}), device());
}

TEST_P(SpgemmRows, MeshRowsAmongVeryManyColumns) {
  Generator make;
  const Reference a = make.with_unknowns(make.box_stencil({6, 4, 1}), {3, 3});
  for (const int64_t cols : {int64_t{1'000'000}, most_32_bit_columns, a_trillion_columns}) {
    SCOPED_TRACE(cols);
    check_product(a, make.with_columns_spread(a, cols), device());
  }
}

TEST_P(SpgemmRows, LongScatteredRows) {
  Generator make;
  const Reference a = make.rows_of_lengths({60, 0, 130, 300, 513, 1500, 2}, 2000);
  for (const int64_t cols : {int64_t{5000}, int64_t{1'000'000}, int64_t{100'000'000},
                             most_32_bit_columns, a_trillion_columns}) {
    SCOPED_TRACE(cols);
    // Drawn from fewer columns, so that there are duplicates however wide the matrix is.
    const Reference b = make.scattered(2000, std::min<int64_t>(cols, 150'000), {0, 44});
    check_product(a, make.with_columns_spread(b, cols), device());
  }
}

TEST_P(SpgemmRows, LongRowsWhoseColumnsCrowdAtBothEnds) {
  Generator make;
  for (const int64_t cols : {int64_t{3'000'000}, most_32_bit_columns, a_trillion_columns}) {
    SCOPED_TRACE(cols);
    Reference b = make.scattered(700, 20'000, {10, 50});
    for (int64_t& col : b.indices) col += col < 15'000 ? 0 : cols - b.cols;
    b.cols = cols;
    check_product(make.rows_of_lengths({700, 100}, 700), b, device());
  }
}

TEST_P(SpgemmRows, VeryLongRowsOfAWithFewResults) {
  Generator make;
  const Reference a = make.rows_of_lengths({9000, 5, 7000, 0, 4000, 9000}, 9000);
  check_product(a, transposed(a), device());
}

TEST_P(SpgemmRows, LongRowsOfAAndANarrowB) {
  Generator make;
  const Reference a = make.rows_of_lengths({0, 5000, 1, 0, 6000, 3000}, 6000);
  check_product(a, make.scattered(6000, 1000, {0, 3}), device());
  check_product(make.full(1, 2100), make.scattered(2100, 300, {30, 70}), device());
}

TEST_P(SpgemmRows, VeryLongRowsOfAAndAWideB) {
  Generator make;
  check_product(make.rows_of_lengths({3, 9000, 0, 8500, 40}, 9000),
                make.scattered(9000, 5000, {0, 3}), device());
}

TEST_P(SpgemmRows, SpilledRowsInSeveralBatches) {
  if (emulated()) GTEST_SKIP() << "too much work for an emulated GPU";
  Generator make;
  const Reference a = make.scattered(340, 20'000, {9000, 9500});
  const Reference b = make.scattered(20'000, 1100, {1, 2});
  using Z = std::complex<double>;
  EXPECT_TRUE(
      close(download(upload<Z, std::int32_t>(a, device()) * upload<Z, std::int32_t>(b, device())),
            product(a, b), product(magnitudes(a), magnitudes(b)), epsilon<Z>));
}

TEST_P(SpgemmRows, ManyShortRowsOfBThatOverlap) {
  Generator make;
  for (const Between b_length : {Between{4, 9}, Between{10, 17}, Between{1, 40}}) {
    SCOPED_TRACE(b_length.max);
    const Reference b = make.scattered(120, 90, b_length);
    check_product(make.scattered(20, 120, {40, 64}), b, device());
    check_product(make.full(7, 120), b, device());
  }
  // Rows long enough to get more threads, but not to be handed on.
  const Reference mesh = make.with_unknowns(make.scattered(60, 60, {2, 4}), {3, 3});
  check_product(make.full(6, 180), mesh, device());
}

TEST_P(SpgemmRows, MoreWordsThanCountingSaves) {
  Generator make;
  const Reference b = make.scattered(6, 4000, {110, 120});
  check_product(make.scattered(40, 6, {5, 6}), b, device());
  check_product(make.full(9, 6), b, device());
}

TEST_P(SpgemmRows, RowsWithOnePatternThatTakeDifferentRoutes) {
  // The longer first row makes its neighbours merge, while the same rows further on do not.
  Generator make;
  const Reference b = make.with_columns_spread(make.full(5, 10), std::int64_t{1} << 26);
  std::vector<Triplet> entries{{0, 4, make.value()}};
  for (std::int64_t k = 0; k < std::int64_t{64} * 4; ++k)
    entries.push_back({k / 4, k % 4, make.value()});
  check_product(from_triplets(64, 5, entries), b, device());
}

TEST_P(SpgemmRows, OneFullRowAndOneFullColumn) {
  Generator make;
  const Reference arrow = make.arrow(1200);
  check_product(arrow, arrow, device());
  check_product(make.arrow(200), transposed(make.arrow(200)), device());
  check_product(make.full(1, 20'000), make.full(20'000, 1), device());
  check_product(make.full(150, 1), make.full(1, 170), device());
}

TEST_P(SpgemmRows, PowerLaw) {
  Generator make;
  check_product(make.power_law(1500, 6000), make.power_law(1500, 6000), device());
}

TEST_P(SpgemmRows, EveryKindInOneMatrix) {
  Generator make;
  const Reference meshes = block_diagonal(
      {make.star_stencil({12, 12, 1}), make.with_unknowns(make.box_stencil({5, 4, 1}), {2, 4}),
       make.scattered(9, 9, {0, 0}), make.box_stencil({4, 4, 4}), make.power_law(300, 1200)});
  const Reference a = block_diagonal({meshes, make.rows_of_lengths({900, 20, 200, 5, 60}, 900)});
  const Reference b = block_diagonal({meshes, make.scattered(900, 400'000, {0, 30})});
  check_product(a, b, device());
  check_product(make.with_rows_shuffled(a), b, device());
}

TEST_P(SpgemmRows, RandomShapes) {
  Generator make;
  for (int round = 0; round < 25; ++round) {
    SCOPED_TRACE(round);
    const auto size = [&] { return make.integer({1, make.integer({1, 70})}); };
    const int64_t inner = size();
    const Reference a = make.scattered(size(), inner, {0, size()});
    const int64_t cols = size() * size();
    check_product(a, make.scattered(inner, cols, {0, size()}), device());
  }
}

TEST_P(SpgemmRows, InfAndNanStayInTheirEntries) {
  Generator make;
  const auto spoiled = [&](Reference a) {
    const auto places = make.sample(3, a.nnz());
    a.values[places[0]] = std::numeric_limits<double>::infinity();
    a.values[places[1]] = std::numeric_limits<double>::quiet_NaN();
    a.values[places[2]] = 0;
    a.values.front() = -std::numeric_limits<double>::infinity();
    return a;
  };
  for (const Reference& a :
       {make.star_stencil({9, 9, 1}), make.box_stencil({4, 4, 3}), make.power_law(300, 1500),
        make.with_unknowns(make.box_stencil({5, 3, 1}), {1, 5})}) {
    check_product(spoiled(a), spoiled(a), device());
  }
  check_product(spoiled(make.scattered(6, 400, {30, 300})),
                spoiled(make.scattered(400, 30'000, {0, 40})), device());
}

TEST_P(SpgemmRows, StoredZerosMakeEntries) {
  Generator make;
  for (const Reference& a :
       {make.star_stencil({9, 9, 1}), make.box_stencil({4, 4, 3}), make.power_law(300, 1500)}) {
    check_product(filled(a, 0), a, device());
  }
}

}  // namespace
}  // namespace sparsa::test
