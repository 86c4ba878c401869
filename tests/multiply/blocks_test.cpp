// Block matrices: making them, converting them, and using them as any other sparse matrix.

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include <sparsa/sparsa.hpp>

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
using Values = std::vector<double>;

template <class T>
std::vector<T> on_host(const T* data, std::int64_t count, Device device) {
  return Buffer<T>(data, count, device, Device::cpu()).to_vector();
}

template <Sparse Matrix>
Values times(const Matrix& a, const Values& x) {
  Vector<double> y;
  multiply(1, a, Vector<double>(x, a.device()), 0, y);
  return y.to_vector();
}

/// With stored zeros in the rest of each block that has an entry.
Reference padded(const Reference& a, BlockShape shape) {
  std::vector<Triplet> entries = triplets_of(a);
  std::set<std::pair<std::int64_t, std::int64_t>> corners;
  for (const Triplet& entry : entries) {
    corners.emplace(entry.row - entry.row % shape.rows, entry.col - entry.col % shape.cols);
  }
  for (const auto& [top, left] : corners) {
    for (std::int64_t k = 0; k < shape.size(); ++k) {
      entries.push_back({top + k / shape.cols, left + k % shape.cols, 0});
    }
  }
  return from_triplets(a.rows, a.cols, entries);
}

SPARSA_SUITE_ON_EACH_DEVICE(Blocks);

TEST_P(Blocks, ToBlocksAndBackInEachShape) {
  const Reference a = rounded<double>(Generator().scattered(60, 120, {0, 25}));
  const auto csr = upload(a, device());
  for (const BlockShape shape :
       {BlockShape{1, 1}, {2, 2}, {3, 4, Layout::col_major}, {6, 1}, {1, 8}, {60, 120}}) {
    const Reference expected = padded(a, shape);
    const Bsr<double> bsr = to_bsr(csr, shape);
    EXPECT_EQ(bsr.nnz(), expected.nnz());
    EXPECT_TRUE(same(download(to_csr(bsr)), expected));
    EXPECT_TRUE(same(download(to_csr(to_bsc(csr, shape))), expected));
    EXPECT_TRUE(same(download(to_csr(to_bsc(bsr))), expected));
    EXPECT_TRUE(same(download(to_csr(to_coo(bsr.transpose()))), transposed(expected)));
    EXPECT_TRUE(same(download(to_csr(to_bsr(bsr, {5, 3}))), padded(expected, {5, 3})));
    EXPECT_NEAR(norm(bsr), norm(csr), 1e-12);
  }
}

TEST_P(Blocks, ToBlocksAndBackOnSeveralThreads) {
  if (emulated()) GTEST_SKIP() << "too large for the emulator";
  const ThreadCount threads(5);
  Generator make;
  for (const Reference& a : {make.power_law(6000, 50'000), make.arrow(12'000),
                             make.with_unknowns(make.star_stencil({30, 40, 1}), {3, 3})}) {
    const Reference expected = padded(rounded<double>(a), {3, 2});
    EXPECT_TRUE(same(download(to_csr(to_bsc(to_bsr(upload(a, device()), {3, 2})))), expected));
  }
}

TEST_P(Blocks, AdjointsInEachType) {
  const Reference a = Generator().scattered(12, 18, {0, 5});
  for_each_type_pair([&]<class T, class I> {
    const auto adjoint = to_bsr(to_bsr(upload<T, I>(a, device()), {2, 3}).adjoint());
    EXPECT_TRUE(
        same(download(to_csr(adjoint)), conjugated(transposed(padded(rounded<T>(a), {2, 3})))));
  });
}

TEST_P(Blocks, EntriesLieInsideBlocksAsAsked) {
  const auto a = upload(from_rows({{1, 2, 3}, {4, 0, 6}}), device());
  const auto by_rows = to_bsr(a, {2, 3});
  EXPECT_THAT(on_host(by_rows.values(), 6, device()), ElementsAre(1, 2, 3, 4, 0, 6));
  const auto by_columns = ElementsAre(1, 4, 2, 0, 3, 6);
  EXPECT_THAT(on_host(to_bsr(a, {2, 3}, Layout::col_major).values(), 6, device()), by_columns);
  EXPECT_THAT(on_host(to_bsc(by_rows, {2, 3}, Layout::col_major).values(), 6, device()),
              by_columns);
}

TEST_P(Blocks, ATransposeIsFormedAsBsr) {
  const auto a =
      to_bsr(upload(from_rows({{1, 2, 0, 0, 5, 6}, {3, 4, 0, 0, 7, 8}}), device()), {2, 2});
  const Bsr<double> t = to_bsr(a.transpose());
  EXPECT_EQ(t.rows(), 6);
  EXPECT_EQ(t.cols(), 2);
  EXPECT_THAT(on_host(t.offsets(), 4, device()), ElementsAre(0, 1, 1, 2));
  EXPECT_THAT(on_host(t.indices(), 2, device()), ElementsAre(0, 0));
  EXPECT_THAT(on_host(t.values(), 8, device()), ElementsAre(1, 3, 2, 4, 5, 7, 6, 8));
  EXPECT_THAT(times(t, {1, 10}), ElementsAre(31, 42, 0, 0, 75, 86));
  EXPECT_THAT(times(a.transpose(), {1, 10}), ElementsAre(31, 42, 0, 0, 75, 86));
}

TEST_P(Blocks, OneByOneBlocksActAsScalars) {
  const auto a = to_bsr(upload(from_rows({{1, 0, 2}, {0, 3, 0}, {4, 0, 5}}), device()), {1, 1});
  EXPECT_THAT(times(a, {1, 2, 3}), ElementsAre(7, 6, 19));
  EXPECT_THAT(times(a.transpose(), {1, 2, 3}), ElementsAre(13, 6, 17));
}

TEST_P(Blocks, PaddingInTheDenseOperandIsSkipped) {
  const auto a = to_bsr(upload(from_rows({{1, 2}, {3, 4}}), device()), {2, 2});
  const Buffer<double> x(Values{1, 1e100, 1}, device());
  Dense<double> y(2, 1, 12345.0, device());
  multiply(1, a, DenseView(2, 1, x.data(), 2, 1, device()), 0, y);
  EXPECT_THAT(y.to_vector(), ElementsAre(3, 7));
}

TEST_P(Blocks, TripletsAreSortedAndSummed) {
  const Buffer<int> rows(std::vector{1, 0, 1}, device());
  const Buffer<int> cols(std::vector{0, 1, 0}, device());
  const Buffer<double> values(Values{6, 7, 8, 9, 10, 11, 1, 2, 3, 4, 5, 6, 1, 1, 1, 1, 1, 1},
                              device());
  BlockTriplets<double> triplets{4,           6,           {2, 3},        3,
                                 rows.data(), cols.data(), values.data(), device()};
  const Bsr<double> a = to_bsr(triplets);
  EXPECT_EQ(a.blocks(), 2);
  EXPECT_THAT(times(a, {1, 2, 3, 4, 5, 6}), ElementsAre(32, 77, 50, 68));
  EXPECT_THAT(times(to_bsc(triplets), {1, 2, 3, 4, 5, 6}), ElementsAre(32, 77, 50, 68));
  EXPECT_TRUE(
      same(download(to_csr(a * a.transpose())),
           from_rows({{14, 32, 0, 0}, {32, 77, 0, 0}, {0, 0, 194, 266}, {0, 0, 266, 365}})));

  triplets.rows = 2;
  EXPECT_THAT(message_of<InvalidArgument>([&] { to_bsr(triplets); }), HasSubstr("row index 1"));
}

TEST_P(Blocks, EmptyMatrices) {
  const Bsr<double> a = to_bsr(Csc<double>(0, 0, device()), {1, 1});
  EXPECT_EQ(a.device(), device());
  EXPECT_EQ(a.nnz(), 0);
  EXPECT_THAT(on_host(a.offsets(), 1, device()), ElementsAre(0));
  EXPECT_TRUE(same(download(to_csr(a)), Reference()));
  EXPECT_TRUE(same(download(to_csr(Bsr<double>().to(device()))), Reference()));
  EXPECT_EQ(to_csr(to_bsc(Csr<double>(4, 6, device()), {2, 3})).cols(), 6);
}

TEST_P(Blocks, AShapeThatDoesNotDivideIsRefused) {
  const Csr<double> a(10, 9, device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { to_bsr(a, {3, 3}); }),
              AllOf(HasSubstr("3 x 3"), HasSubstr("10 x 9")));
  EXPECT_THAT(message_of<InvalidArgument>([&] { to_bsc(a, {5, 2}); }),
              AllOf(HasSubstr("5 x 2"), HasSubstr("10 x 9")));
  EXPECT_THROW(to_bsr(a, {0, 3}), InvalidArgument);
}

TEST_P(Blocks, ViewsValidateACallersArrays) {
  const Buffer<int> offsets(std::vector{0, 2}, device());
  const Buffer<int> indices(std::vector{0, 2}, device());
  const Buffer<double> values(Values{1, 2, 3, 4}, device());
  const auto view = [&](std::int64_t cols) {
    return BsrView<const double>(1, cols, {1, 2}, 2, offsets.data(), indices.data(), values.data(),
                                 device());
  };
  EXPECT_THAT(times(view(6), {1, 1, 5, 5, 10, 10}), ElementsAre(73));
  EXPECT_THROW(view(4), InvalidArgument);
  EXPECT_THROW(view(7), InvalidArgument);
}

TEST_P(Blocks, SuggestsTheShapeThatStoresLeast) {
  Generator make;
  const Reference mesh = make.star_stencil({6, 4, 1});
  for (const int side : {1, 2, 3, 6}) {
    const Reference a = make.thinned(make.with_unknowns(mesh, {side, side}), 50);
    EXPECT_EQ(suggest_block_shape(upload(a, device())), (BlockShape{side, side}));
  }
}

}  // namespace
}  // namespace sparsa::test
