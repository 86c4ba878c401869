// Products of two block matrices.

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/plan.hpp>
#include <sparsa/to_blocks.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using Z = std::complex<double>;

/// A full block for each entry of `blocks`.
Reference expanded(const Reference& blocks, BlockShape shape, Generator& make) {
  std::vector<Triplet> entries;
  for (const Triplet& block : triplets_of(blocks)) {
    for (int k = 0; k < shape.size(); ++k) {
      entries.push_back({block.row * shape.rows + k / shape.cols,
                         block.col * shape.cols + k % shape.cols, make.value()});
    }
  }
  return from_triplets(blocks.rows * shape.rows, blocks.cols * shape.cols, entries);
}

template <Value T = double, Index I = std::int32_t>
void check_blocks(const Reference& a_blocks, BlockShape left, const Reference& b_blocks,
                  BlockShape right, Device device) {
  SCOPED_TRACE(testing::PrintToString(std::vector{left.rows, left.cols, right.rows, right.cols}));
  Generator make;
  const Reference a = rounded<T>(expanded(a_blocks, left, make));
  const Reference b = rounded<T>(expanded(b_blocks, right, make));
  const Bsr<T, I> c =
      to_bsr(upload<T, I>(a, device), left) * to_bsr(upload<T, I>(b, device), right);
  EXPECT_EQ(c.block_shape(), (BlockShape{left.rows, right.cols}));
  EXPECT_TRUE(is_product(download(to_csr(c)), a, b, epsilon<T>));
}

SPARSA_SUITE_ON_EACH_DEVICE(BlockProduct);

TEST_P(BlockProduct, EveryType) {
  Generator make;
  const Reference a = make.scattered(3, 6, {0, 4});
  const Reference b = make.scattered(6, 7, {0, 4});
  for_each_type_pair([&]<class T, class I> {
    for (const int side : {2, 3, 4, 6})
      check_blocks<T, I>(a, {side, side}, b, {side, side}, device());
    check_blocks<T, I>(a, {3, 3}, b, {3, 6}, device());
  });
}

TEST_P(BlockProduct, EveryShapeAndLayout) {
  Generator make;
  for (const auto& [rows, inner, cols] : std::vector<std::array<int, 3>>{{1, 1, 1},
                                                                         {1, 5, 1},
                                                                         {3, 3, 6},
                                                                         {6, 3, 6},
                                                                         {6, 6, 6},
                                                                         {5, 2, 7},
                                                                         {7, 9, 1},
                                                                         {2, 7, 4},
                                                                         {4, 1, 5},
                                                                         {8, 1, 3}}) {
    for (const Layout layout : {Layout::row_major, Layout::col_major}) {
      check_blocks(make.scattered(4, 6, {0, 5}), {rows, inner, layout},
                   make.scattered(6, 9, {0, 6}), {inner, cols, transposed(layout)}, device());
    }
  }
}

TEST_P(BlockProduct, BlocksTooLargeForSharedMemory) {
  const Reference corner = from_rows({{1, 1}, {0, 1}});
  check_blocks(corner, {40, 3}, corner, {3, 40}, device());
  check_blocks(corner, {70, 2}, corner, {2, 66}, device());
}

TEST_P(BlockProduct, InnerSidesThatDiffer) {
  Generator make;
  check_blocks(make.scattered(4, 6, {0, 3}), {2, 4}, make.scattered(4, 5, {0, 3}), {6, 3},
               device());
  check_blocks(make.scattered(4, 6, {0, 3}), {3, 1}, make.scattered(3, 5, {0, 3}), {2, 2},
               device());
}

TEST_P(BlockProduct, LongRows) {
  Generator make;
  // Rows of C in several windows, beside short and empty ones; then more blocks of A than threads.
  check_blocks(make.rows_of_lengths({1, 0, 9, 1, 0, 0, 2, 0}, 9), {3, 3},
               make.rows_of_lengths({1, 500, 3, 0, 300, 2, 1, 2, 1}, 900), {3, 3}, device());
  check_blocks(make.rows_of_lengths({600, 257}, 600), {2, 2}, make.scattered(600, 20, {0, 2}),
               {2, 2}, device());
}

TEST_P(BlockProduct, BillionsOfColumns) {
  Generator make;
  const Reference wide = make.with_columns_spread(make.scattered(6, 12, {0, 8}), 5'000'000'000);
  check_blocks<double, std::int64_t>(make.full(3, 6), {2, 2}, wide, {2, 3}, device());
}

TEST_P(BlockProduct, OneVeryLongRow) {
  Generator make;
  const Reference a = make.rows_of_lengths({2, 8200, 0, 5}, 8200);
  check_blocks(a, {2, 1}, make.scattered(8200, 30, {0, 1}), {1, 2}, device());
}

TEST_P(BlockProduct, ManyRows) {
  const ThreadCount threads(3);
  Generator make;
  const Reference mesh =
      emulated() ? make.star_stencil({25, 24, 1}) : make.box_stencil({20, 15, 2});
  check_blocks(mesh, {3, 3}, mesh, {3, 3}, device());
  if (emulated()) return;
  const Reference graph = make.power_law(1000, 2500);
  check_blocks(graph, {2, 2}, graph, {2, 2}, device());
  const Reference shell = make.box_stencil({280, 2, 1});
  check_blocks<float>(shell, {6, 6}, shell, {6, 6}, device());
}

TEST_P(BlockProduct, SmallBlocksInRowsEnoughForATeamEach) {
  Generator make;
  // The few rows that have entries are short; or else they take several steps and windows.
  std::vector<std::int64_t> lengths(device().is_gpu() && !emulated() ? 60'000 : 1100);
  for (const std::int64_t most : {3, 40}) {
    for (std::size_t row = 0; row < 24; ++row) lengths[row * row] = make.integer({0, most});
    const Reference a = make.rows_of_lengths(lengths, 40);
    const Reference b = make.scattered(40, 300, {0, most + 7});
    for (const int side : {2, 3}) {
      if (most == 3) {
        for_each_type_pair([&]<class T, class I> {
          check_blocks<T, I>(a, {side, side}, b, {side, side}, device());
        });
      } else {
        check_blocks(a, {side, side}, b, {side, side}, device());
      }
    }
  }
}

TEST_P(BlockProduct, EmptyShapesAndEmptyResults) {
  Generator make;
  for (const auto& [rows, inner, cols] : {Grid{0, 0, 0}, Grid{0, 3, 4}, Grid{3, 0, 4}}) {
    check_blocks(make.full(rows, inner), {2, 3}, make.full(inner, cols), {3, 2}, device());
  }
  check_blocks(from_rows({{0, 1}}), {2, 2}, from_rows({{3, 4}, {0, 0}}), {2, 2}, device());
}

TEST_P(BlockProduct, InfinityStaysInItsRow) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  Reference a = filled(Generator().full(5, 5), 1);
  a.values.back() = inf;
  const Reference ones = filled(a, 1);
  const auto c = to_bsr(upload(a, device()), {5, 5}) * to_bsr(upload(ones, device()), {5, 5});
  Reference expected = filled(a, 5);
  std::fill_n(expected.values.end() - 5, 5, inf);
  EXPECT_TRUE(same(download(to_csr(c)), expected));
}

TEST_P(BlockProduct, TransposesFactorsGalerkinProductsAndPlans) {
  Generator make;
  const Reference mesh = make.star_stencil({3, 3, 1});
  const Reference aggregates = make.scattered(9, 3, {0, 2});
  const auto blocks = [&](const Reference& a, BlockShape shape) {
    return to_bsr(upload<Z>(a, device()), shape);
  };
  const Reference a = expanded(mesh, {3, 3}, make);
  const Reference p = expanded(aggregates, {3, 2}, make);
  const Reference r = conjugated(transposed(p));
  const Bsr<Z> stored_a = blocks(a, {3, 3});
  const Bsr<Z> stored_p = blocks(p, {3, 2});
  const Reference ap = download(to_csr(stored_a * stored_p));
  EXPECT_TRUE(is_product(ap, a, p, epsilon<Z>));
  Reference negated = p;
  for (Scalar& value : negated.values) value = -value;
  EXPECT_TRUE(is_product(download(to_csr(multiply(-1, stored_p, stored_p.adjoint()))), negated, r,
                         epsilon<Z>));
  const Reference coarse = download(to_csr(galerkin_product(stored_a, stored_p)));
  EXPECT_TRUE(is_product(coarse, r, ap, epsilon<Z>));

  const Plan<Bsr<Z>> plan =
      plan_galerkin(blocks(filled(a, 1), {3, 3}), blocks(filled(p, 1), {3, 2}));
  Bsr<Z> c;
  plan.multiply(stored_a, stored_p, c);
  const std::size_t allocations = device().memory_usage().allocations;
  plan.multiply(stored_a, stored_p, c);
  EXPECT_TRUE(!device().is_gpu() || device().memory_usage().allocations == allocations);
  EXPECT_TRUE(same(download(to_csr(c)), coarse));
  EXPECT_THROW(plan.multiply(stored_a, blocks(p, {3, 2, Layout::col_major})), InvalidArgument);
}

}  // namespace
}  // namespace sparsa::test
