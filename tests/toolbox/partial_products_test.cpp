// Masked, top-k and sampled products against the whole product from plain loops. Most values are
// small whole numbers, so that sums are exact and ties are many.

#include <algorithm>
#include <complex>
#include <cstdint>
#include <limits>
#include <vector>

#include <sparsa/error.hpp>
#include <sparsa/io.hpp>
#include <sparsa/partial_products.hpp>
#include <sparsa/reductions.hpp>
#include <sparsa/toolbox.hpp>

#include "support/compare.hpp"
#include "support/data.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"
#include "toolbox/plain_loops.hpp"

namespace sparsa::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Z = std::complex<double>;
constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

Reference whole_numbers(const Reference& a) {
  return with_values(a, [](const Triplet& e) { return std::round(6 * e.value.real()); });
}

Reference masked(const Reference& c, const Reference& mask, Masking masking) {
  return filtered(c, [&](const Triplet& e) {
    const auto* const cols = mask.indices.data();
    return std::binary_search(cols + mask.offsets[e.row], cols + mask.offsets[e.row + 1], e.col) ==
           (masking == Masking::within);
  });
}

Reference largest(const Reference& c, std::int64_t k, double threshold, bool by_magnitude = false) {
  const auto score = [&](Scalar value) { return by_magnitude ? std::abs(value) : value.real(); };
  std::vector<Triplet> kept;
  for (std::int64_t row = 0; row < c.rows; ++row) {
    std::vector<int> order = numbers(c.offsets[row], c.offsets[row + 1]);
    std::erase_if(order, [&](int e) { return score(c.values[e]) < threshold; });
    std::ranges::stable_sort(order, std::greater(), [&](int e) { return score(c.values[e]); });
    order.resize(std::min(std::ssize(order), k));
    for (const int e : order) kept.push_back({row, c.indices[e], c.values[e]});
  }
  return from_triplets(c.rows, c.cols, kept);
}

/// With a mask that has some entries of the product and some others, and a k for each method.
template <Index I = std::int32_t>
void check_parts(const Reference& left, const Reference& right, Device device) {
  SCOPED_TRACE(testing::Message() << left.rows << " x " << left.cols << " x " << right.cols);
  Generator make(2);
  const Reference a = whole_numbers(left);
  const Reference b = whole_numbers(right);
  const Reference c = product(a, b);
  std::vector<Triplet> spots = triplets_of(make.thinned(make.thinned(c, 2), 2));
  for (const Triplet& e : triplets_of(make.scattered(c.rows, c.cols, {0, 3}))) spots.push_back(e);
  const Reference mask = from_triplets(c.rows, c.cols, spots);
  const Reference sparse_mask = make.scattered(c.rows, c.cols, {0, 2});
  const auto x = upload<double, I>(a, device);
  const auto y = upload<double, I>(b, device);
  for (const Masking masking : {Masking::within, Masking::outside}) {
    EXPECT_TRUE(same(download(masked_product(x, y, upload<double, I>(mask, device), masking)),
                     masked(c, mask, masking)));
  }
  EXPECT_TRUE(same(download(masked_product(x, y, upload<double, I>(sparse_mask, device))),
                   masked(c, sparse_mask, Masking::within)));
  for (const auto& [k, threshold] : {std::pair(1, -inf), {10, 30.0}, {100, -inf}, {300, -20.0}}) {
    EXPECT_TRUE(same(download(top_k_product(x, y, k, threshold)), largest(c, k, threshold)))
        << "k = " << k;
  }
}

template <Value T>
Dense<T> dense(const Reference& full, Device device, Layout layout) {
  return {to_dense(upload<T>(full, device)), device, layout};
}

SPARSA_SUITE_ON_EACH_DEVICE(PartialProducts);

TEST_P(PartialProducts, ShortRows) {
  Generator make;
  check_parts(make.star_stencil({7, 6, 5}), make.star_stencil({7, 6, 5}), device());
  check_parts(make.scattered(150, 80, {0, 12}), make.scattered(80, 5000, {0, 20}), device());
}

TEST_P(PartialProducts, MeshesAndGraphs) {
  const ThreadCount threads(3);
  Generator make;
  const Reference mesh = make.with_unknowns(make.box_stencil({emulated() ? 3 : 20, 3, 2}), {2, 3});
  check_parts(mesh, mesh, device());
  const Reference graph = emulated() ? make.power_law(200, 1500) : make.power_law(2000, 12'000);
  check_parts(graph, graph, device());
}

// Rows that fill each size of table, and rows that look like a mesh's and outgrow theirs.
TEST_P(PartialProducts, RowsForEachTable) {
  Generator make;
  check_parts(make.rows_of_lengths({1, 2, 3, 4, 6, 9, 12, 16}, 50),
              make.scattered(50, 9000, {70, 130}), device());
  check_parts(make.rows_of_lengths({28, 32, 36, 70, 120, 200}, 200),
              make.scattered(200, 9000, {20, 45}), device());
}

TEST_P(PartialProducts, FewRowsOfBThatAreDenseOrSparse) {
  Generator make;
  const Reference a = make.rows_of_lengths({1, 5, 32, 33}, 40);
  for (const std::int64_t cols : {2500, 20'000, 3'000'000}) {
    check_parts(a, make.scattered(40, cols, {0, 900}), device());
  }
  check_parts(make.rows_of_lengths({40, 70}, 70), make.scattered(70, 2000, {10, 40}), device());
}

TEST_P(PartialProducts, LongRowsInNarrowAndWideWindows) {
  Generator make;
  const Reference a = make.rows_of_lengths({600, 0, 3, 40, 150}, 700);
  for (const std::int64_t cols : {900, 60'000, 2'000'000'000}) {
    check_parts(a, make.scattered(700, cols, {0, 200}), device());
  }
  // Most columns crowd into a small part of their range, so the first windows are far too wide.
  Reference crowded = make.scattered(40, 50'000, {500, 600});
  crowded.cols = crowded.indices.back() = 1'000'000'000;
  ++crowded.cols;
  check_parts(make.full(1, 40), crowded, device());
}

TEST_P(PartialProducts, VeryLongRowsOfAAndTinyProducts) {
  Generator make;
  check_parts(make.rows_of_lengths({17'000, 5}, 17'000), make.scattered(17'000, 30'000, {0, 1}),
              device());
  check_parts(make.full(2, 3000), make.scattered(3000, 20, {0, 3}), device());
}

TEST_P(PartialProducts, SeveralSlabsOutsideAMask) {
  Generator make;
  const Reference a = whole_numbers(make.scattered(30, 8, {0, 8}));
  const Reference b = whole_numbers(make.full(8, 45'000));
  const Reference mask = make.scattered(30, 45'000, {0, 50});
  EXPECT_TRUE(same(download(masked_product(upload(a, device()), upload(b, device()),
                                           upload(mask, device()), Masking::outside)),
                   masked(product(a, b), mask, Masking::outside)));
}

TEST_P(PartialProducts, EmptyOperandsAndHugeShapes) {
  Generator make;
  const auto none = [](int rows, int cols) { return from_triplets(rows, cols, {}); };
  check_parts(none(0, 3), make.full(3, 2), device());
  check_parts(none(3, 0), none(0, 2), device());
  check_parts(make.full(2, 3), none(3, 4), device());
  check_parts(from_rows({{1, 0}}), from_rows({{0, 0}, {1, 1}}), device());
  check_parts<std::int64_t>(make.scattered(4, 60, {0, 50}),
                            make.scattered(60, std::int64_t{1} << 40, {0, 30}), device());
}

TEST_P(PartialProducts, EveryType) {
  Generator make;
  const Reference a = whole_numbers(make.rows_of_lengths({2, 0, 60, 12, 1, 1, 1}, 60));
  const Reference real_b = whole_numbers(make.scattered(60, 4000, {0, 30}));
  const Reference mask = make.scattered(7, 4000, {0, 700});
  const Reference tall = whole_numbers(make.full(7, 12));
  const Reference wide = whole_numbers(make.full(12, 60));
  for_each_type_pair([&]<class T, class I> {
    const Scalar unit = ComplexValue<T> ? Scalar(0, 1) : 1;
    const Reference b = with_values(real_b, [&](const Triplet& e) { return unit * e.value; });
    const Reference c = product(a, b);
    const auto x = upload<T, I>(a, device());
    const auto y = upload<T, I>(b, device());
    for (const Masking masking : {Masking::within, Masking::outside}) {
      EXPECT_TRUE(same(download(masked_product(x, y, upload<T, I>(mask, device()), masking)),
                       masked(c, mask, masking)));
    }
    for (const int k : {3, 128, 129}) {
      EXPECT_TRUE(same(download(top_k_product(x, y, k)), largest(c, k, -inf, ComplexValue<T>)));
    }
    EXPECT_TRUE(same(download(sampled_product(dense<T>(tall, device(), Layout::row_major),
                                              dense<T>(wide, device(), Layout::col_major), x)),
                     masked(product(tall, wide), a, Masking::within)));
  });
}

TEST_P(PartialProducts, CancellationsStayAndNanComesFirst) {
  const auto a = upload(from_rows({{1, 1}}), device());
  const auto b = upload(from_rows({{1, -3, 0, nan, -inf}, {-1, 1, 0, 1, 1}}), device());
  const auto mask = upload(from_triplets(1, 5, {{0, 0, 0.0}, {0, 2, nan}}), device());
  EXPECT_TRUE(same(download(masked_product(a, b, mask)), from_triplets(1, 5, {{0, 0, 0.0}})));
  EXPECT_THAT(download(top_k_product(a, b, 2)).indices, ElementsAre(0, 3));
  EXPECT_THAT(download(top_k_product(a, b, INT64_MAX)).indices, ElementsAre(0, 1, 3, 4));
  EXPECT_THAT(download(top_k_product(a, b, 9, -2)).indices, ElementsAre(0, 1, 3));
  EXPECT_EQ(top_k_product(a, b, 0).nnz(), 0);
}

TEST_P(PartialProducts, OperandsInOtherFormats) {
  Generator make;
  const Reference a = make.scattered(30, 20, {0, 8});
  const Reference gram = product(conjugated(transposed(a)), a);
  const Reference scale = product(magnitudes(transposed(a)), magnitudes(a));
  const Reference mask = make.scattered(20, 20, {0, 9});
  const Csr<Z> x = upload<Z>(a, device());
  const auto within = [&](const Reference& c) {
    return masked(c, transposed(mask), Masking::within);
  };
  EXPECT_TRUE(
      close(download(masked_product(x.adjoint(), to_coo(x), upload<Z>(mask, device()).transpose())),
            within(gram), within(scale), epsilon<Z>));
  EXPECT_TRUE(same_pattern(download(top_k_product(x.adjoint(), x, 4)), largest(gram, 4, 0, true)));
}

TEST_P(PartialProducts, RepeatableBits) {
  const Reference graph =
      Generator().power_law(emulated() ? 150 : 5000, emulated() ? 1500 : 90'000);
  const auto a = upload<float>(graph, device());
  const Reference within = download(masked_product(a, a, a));
  const Reference best = download(top_k_product(a, a, 7));
  for (int threads = 1; threads < (slow() ? 2 : 5); ++threads) {
    const ThreadCount count(threads);
    EXPECT_TRUE(same(download(masked_product(a, a, a)), within));
    EXPECT_TRUE(same(download(top_k_product(a, a, 7)), best));
  }
}

TEST_P(PartialProducts, ARealGraphInAFractionOfTheMemory) {
  if (emulated()) GTEST_SKIP() << "too large for the emulator";
  SPARSA_SKIP_WITHOUT_DATA("matrices/email-Enron.mtx.xz");
  const ThreadCount threads(2);
  const auto a = read<Csr<double>>(data_folder() / "matrices/email-Enron.mtx.xz").to(device());
  const std::vector<int> rows{0, 140, 5038, 20'000, 36'691};
  const Reference some = product(rows_at(download(a), rows), download(a));
  const Csr<double> lower = lower_triangle(a, -1);
  EXPECT_TRUE(same(download(select_rows(top_k_product(a, a, 200), rows)), largest(some, 200, 0)));

  const MemoryAllowance tenth_of_the_product(device(), 36 << 20);
  EXPECT_EQ(sum(row_sums(masked_product(lower, lower, lower))), 727'044);
  EXPECT_TRUE(same(download(select_rows(top_k_product(a, a, 10), rows)), largest(some, 10, 0)));
}

TEST_P(PartialProducts, SamplesOfEveryDepthAndLayout) {
  const ThreadCount threads(3);
  Generator make;
  const Reference mask = make.rows_of_lengths({0, 300, 1, 1, 0, 0, 7, 2, 40, 0}, 300);
  const auto m = upload(mask, device());
  for (const std::int64_t depth : {1, 2, 7, 16, 50, 257}) {
    const Reference x = whole_numbers(make.full(10, depth));
    const Reference y = whole_numbers(make.full(depth, 300));
    const Reference expected = masked(product(x, y), mask, Masking::within);
    for (const Layout layout : {Layout::row_major, Layout::col_major}) {
      EXPECT_TRUE(same(download(sampled_product(dense<double>(x, device(), layout),
                                                dense<double>(y, device(), layout), m)),
                       expected));
    }
  }
  EXPECT_TRUE(same(
      download(sampled_product(Dense<double>(10, 0, device()), Dense<double>(0, 300, device()), m)),
      filled(mask, 0)));
}

TEST_P(PartialProducts, SamplesInPlace) {
  const Dense<Z> x = dense<Z>(from_rows({{1, Z(0, 1)}, {2, 3}}), device(), Layout::row_major);
  Csr<Z> c = upload<Z>(from_rows({{nan, nan}, {0, nan}}), device());
  sampled_product(2, x, x.adjoint(), 0, c);
  EXPECT_THAT(download(c).values, ElementsAre(4.0, Z(4, 6), 26.0));
  sampled_product(1, x, x, -1, c.view());
  EXPECT_THAT(download(c).values, ElementsAre(Z(-3, 2), Z(-4, -2), Z(-17, 2)));

  Csr<double> d = upload(from_rows({{1, 2}, {3, 4}}), device());
  const DenseView<const double> own_values(2, 2, d.values(), device());
  sampled_product(1, own_values, own_values.transpose(), 0, d);
  EXPECT_THAT(download(d).values, ElementsAre(5.0, 11.0, 11.0, 25.0));
}

TEST_P(PartialProducts, RefusesBadArguments) {
  const Csr<double> a(2, 3, device());
  const Dense<double> x(2, 4, device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { masked_product(a, a.transpose(), a); }),
              HasSubstr("the mask is 2 x 3, but the product is 2 x 2"));
  EXPECT_THROW(masked_product(a, a, a), InvalidArgument);
  EXPECT_THROW(sampled_product(x, x.transpose(), a), InvalidArgument);
  EXPECT_THROW(top_k_product(a, a.transpose(), -1), InvalidArgument);
  EXPECT_THROW(top_k_product(a, a.transpose(), 1, nan), InvalidArgument);
}

}  // namespace
}  // namespace sparsa::test
