// Sums of sparse matrices, and products with factors.

#include <complex>
#include <cstdint>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include <sparsa/add.hpp>
#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/operators.hpp>
#include <sparsa/to_blocks.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Z = std::complex<double>;

Reference sum(Scalar alpha, const Reference& a, Scalar beta, const Reference& b) {
  std::vector<Triplet> terms;
  for (const auto& [row, col, value] : triplets_of(a)) terms.push_back({row, col, alpha * value});
  for (const auto& [row, col, value] : triplets_of(b)) terms.push_back({row, col, beta * value});
  return from_triplets(a.rows, a.cols, terms);
}

Reference element_products(const Reference& a, const Reference& b) {
  std::map<std::pair<std::int64_t, std::int64_t>, Scalar> in_a;
  for (const auto& [row, col, value] : triplets_of(a)) in_a[{row, col}] = value;
  std::vector<Triplet> both;
  for (const auto& [row, col, value] : triplets_of(b)) {
    if (in_a.contains({row, col})) both.push_back({row, col, in_a[{row, col}] * value});
  }
  return from_triplets(a.rows, a.cols, both);
}

/// Also checks the element-wise product. The factors are powers of two, so the sum is exact.
void check_sum(const Reference& a, const Reference& b, Device device) {
  const Reference expected = sum(2, rounded<double>(a), -0.5, rounded<double>(b));
  EXPECT_TRUE(same(download(add(2, upload(a, device), -0.5, upload(b, device))), expected));
  EXPECT_TRUE(same(download(add(-0.5, upload(b, device), 2, upload(a, device))), expected));
  EXPECT_TRUE(same(download(hadamard(upload(a, device), upload(b, device))),
                   element_products(rounded<double>(a), rounded<double>(b))));
}

SPARSA_SUITE_ON_EACH_DEVICE(Add);

TEST_P(Add, EveryType) {
  Generator make;
  const Reference a = make.scattered(200, 60, {0, 20});
  const Reference b = make.scattered(200, 60, {0, 20});
  const Reference scale = sum(4, magnitudes(a), 4, magnitudes(b));
  for_each_type_pair([&]<class T, class I> {
    const T alpha = narrow<T>({3, -1});
    const Reference c =
        download(add(alpha, upload<T, I>(a, device()), 3, upload<T, I>(b, device())));
    EXPECT_TRUE(close(c, sum(alpha, rounded<T>(a), 3, rounded<T>(b)), scale, epsilon<T>));
  });
}

TEST_P(Add, RowsOfEveryLength) {
  const ThreadCount threads(3);
  Generator make;
  for (const std::int64_t longest : {1, 4, 50, 3000}) {
    const std::int64_t rows = 40'000 / (longest + 1);
    const Reference a = make.scattered(rows, 2 * longest, {0, longest});
    check_sum(a, make.scattered(rows, 2 * longest, {0, longest}), device());
    check_sum(a, make.with_new_values(a), device());
  }
  check_sum(make.full(1, 30'000), make.scattered(1, 30'000, {25'000, 25'000}), device());
  check_sum(make.arrow(2500), make.power_law(2500, 6000), device());
}

TEST_P(Add, EmptyShapesRowsAndOperands) {
  Generator make;
  for (const auto& [rows, cols] : {std::pair(0, 0), {0, 3}, {3, 0}, {1, 1}, {5000, 2}}) {
    const Reference none = from_triplets(rows, cols, {});
    check_sum(none, none, device());
    check_sum(none, make.full(rows, cols), device());
  }
  check_sum(from_triplets(9000, 4, {{4500, 3, 1.0}}), from_triplets(9000, 4, {{8999, 0, 2.0}}),
            device());
}

TEST_P(Add, ThePatternIgnoresTheValues) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const auto a = upload<Z>(from_rows({{1, 0, 2}}), device());
  const auto b = upload<Z>(from_rows({{0, inf, 2}}), device());
  EXPECT_THAT(download(a - b).values, ElementsAre(1.0, -inf, 0.0));
  EXPECT_THAT(download(add(1, a, 0, b)).values, ElementsAre(1.0, 0.0, 2.0));
  EXPECT_EQ(download(add(1, a, inf, b)).values[0], 1.0);
}

TEST_P(Add, OperatorsTakeEveryFormatAndOperation) {
  Generator make;
  const Reference a = make.scattered(12, 12, {0, 5});
  const Reference b = make.scattered(12, 12, {0, 5});
  const Csr<Z> x = upload<Z>(a, device());
  const Csr<Z> y = upload<Z>(b, device());
  EXPECT_TRUE(same(download(x + x.adjoint()), sum(1, a, 1, conjugated(transposed(a)))));
  EXPECT_TRUE(same(download(Z(0, 2) * to_csc(x) - to_coo(y) / 2), sum({0, 2}, a, -0.5, b)));
  EXPECT_TRUE(same(download(-x + to_bsr(y, {1, 1}).conjugate()), sum(-1, a, 1, conjugated(b))));

  Csr<Z> c = 4 * x.transpose();
  c += c;
  c -= 2 * y;
  EXPECT_TRUE(same(download(c), sum(8, transposed(a), -2, b)));
}

TEST_P(Add, AProductPlusAMatrix) {
  const auto a = upload(from_rows({{1, 2}, {0, 3}}), device());
  Csr<double> c = upload(from_rows({{0, 0}, {5, 1}}), device());
  const Reference expected = from_rows({{2, 16}, {15, 21}});
  EXPECT_TRUE(same(download(2.0 * a * a + 3.0 * c), expected));
  EXPECT_TRUE(same(download(c * 3 + (4 * a) * (a / 2)), expected));
  multiply(2, a, a, 3, c);
  EXPECT_TRUE(same(download(c), expected));
  multiply(1, a, c, -1, c);
  EXPECT_TRUE(same(download(c), from_rows({{30, 42}, {30, 42}})));

  c = upload(from_rows({{0, 0}, {std::numeric_limits<double>::quiet_NaN(), 0}}), device());
  multiply(1, a, a, 0, c);
  EXPECT_THAT(download(c).values, ElementsAre(1.0, 8.0, 0.0, 9.0));

  c = {};
  multiply(2, a, a, 3, c);
  EXPECT_TRUE(same(download(c), from_rows({{2, 16}, {0, 18}})));
}

TEST_P(Add, RefusesOtherShapes) {
  const Csr<double> a(2, 3, device());
  EXPECT_THAT(message_of<InvalidArgument>([&] { a + a.transpose(); }),
              HasSubstr("cannot add a 2 x 3 matrix and a 3 x 2 matrix"));
  Csr<double> c(3, 3, device());
  EXPECT_THROW(multiply(1, a, a.transpose(), 1, c), InvalidArgument);
}

}  // namespace
}  // namespace sparsa::test
