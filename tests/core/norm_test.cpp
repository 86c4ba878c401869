#include <cmath>
#include <complex>
#include <limits>

#include <sparsa/convert.hpp>
#include <sparsa/norm.hpp>

#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

double plain_norm(const Reference& a) {
  long double sum = 0;
  for (const Scalar value : a.values) sum += std::norm(value);
  return static_cast<double>(std::sqrt(sum));
}

SPARSA_SUITE_ON_EACH_DEVICE(Norms);

TEST_P(Norms, MatchAPlainSumInEveryFormat) {
  const ThreadCount threads(3);
  const Reference a = Generator().scattered(emulated() ? 60 : 3000, 100, {0, 40});
  for_each_value_type([&]<class T> {
    const double expected = plain_norm(rounded<T>(a));
    const double tolerance = 200 * epsilon<T> * expected;
    const auto csr = upload<T>(a, device());
    EXPECT_NEAR(norm(csr), expected, tolerance);
    EXPECT_NEAR(norm(csr.adjoint()), expected, tolerance);
    EXPECT_NEAR(norm(to_coo(csr)), expected, tolerance);
  });
}

TEST_P(Norms, NeitherOverflowNorUnderflow) {
  for_each_value_type([&]<class T> {
    using Limits = std::numeric_limits<Real<T>>;
    // Every power of two, up to the ends of the range, would take long; these straddle each limit.
    for (const double unit : {double{Limits::denorm_min()}, double{Limits::min()},
                              std::sqrt(double{Limits::min()}) / 3.5, 1.0,
                              std::sqrt(double{Limits::max()}), Limits::max() / 8.0}) {
      const auto a = upload<T>(from_rows({{3 * unit, 0}, {0, -4 * unit}}), device());
      EXPECT_NEAR(norm(a) / unit, 5, 20 * epsilon<T>) << "in units of " << unit;
    }
  });
  EXPECT_DOUBLE_EQ(norm(upload(from_rows({{0x3p484, 0x4p484, 0x1p-600}}), device())), 0x5p484);
  EXPECT_DOUBLE_EQ(norm(upload(from_rows({{1e300, 1, 1e-300}}), device())), 1e300);
}

TEST_P(Norms, OfComplexFloatsAtExtremeMagnitudes) {
  using T = std::complex<float>;
  EXPECT_FLOAT_EQ(norm(upload<T>(from_rows({{Scalar(3e20, 4e20)}}), device())), 5e20F);
  EXPECT_FLOAT_EQ(norm(upload<T>(from_rows({{Scalar(3e-25, 4e-25)}}), device())), 5e-25F);
}

TEST_P(Norms, PassOnInfAndNan) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  EXPECT_EQ(norm(upload(from_rows({{1, -inf}}), device())), inf);
  EXPECT_TRUE(std::isnan(norm(upload(from_rows({{1e300, std::nan(""), 1e-300}}), device()))));
}

TEST_P(Norms, AddDuplicateTripletsFirst) {
  EXPECT_EQ(norm(upload(2, 2, {{0, 0, 7}, {1, 1, 4}, {0, 0, -4}}, device())), 5);
}

TEST_P(Norms, OfNoEntriesAreZero) { EXPECT_EQ(norm(Csr<float>(4, 0, device())), 0); }

}  // namespace
}  // namespace sparsa::test
