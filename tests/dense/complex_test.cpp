// Complex arithmetic on the host and in a kernel, against `std::complex<long double>`.

#include <cmath>
#include <limits>
#include <type_traits>

#include "dense/complex_results.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"

namespace sparsa::test {
namespace {

using Exact = std::complex<long double>;

static_assert(std::is_trivial_v<Complex<double>> && alignof(Complex<double>) == 16);
static_assert(std::is_convertible_v<Complex<float>, Complex<double>>);
static_assert(!std::is_convertible_v<Complex<double>, Complex<float>>);
static_assert(Complex<double>(1, 2) * Complex<double>(3, 4) == Complex<double>(-5, 10));
static_assert(conj(2.0) == 2 && imag(2.0F) == 0 && abs2(-3.0) == 9);

template <class R>
struct Pair {
  R x, y;
};

template <class R>
using Inputs = std::vector<std::pair<std::complex<R>, std::complex<R>>>;

template <class R>
std::vector<ComplexResults<R>> compute(const Inputs<R>& inputs, Device device) {
  std::vector<ComplexResults<R>> results(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) std::tie(results[k].a, results[k].b) = inputs[k];
  if constexpr (SPARSA_TEST_KERNELS) {
    if (device.is_gpu()) {
      compute_in_kernel(results);
      return results;
    }
  }
  for (ComplexResults<R>& r : results) r.template compute<Pair<R>>();
  return results;
}

template <class R>
testing::AssertionResult near(std::complex<R> actual, Exact expected) {
  const long double allowed = 4 * std::numeric_limits<R>::epsilon() * std::abs(expected);
  if (std::abs(Exact(actual) - expected) <= allowed) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual << " is not " << expected;
}

template <class R>
Inputs<R> random_inputs(double scale) {
  Generator random;
  const auto number = [&] { return std::complex<R>(random.value() * scale); };
  Inputs<R> inputs(100);
  for (auto& input : inputs) input = {number(), number()};
  return inputs;
}

template <class R>
void check_arithmetic(Device device) {
  for (const auto& r : compute(random_inputs<R>(1), device)) {
    const Exact a = r.a;
    const Exact b = r.b;
    EXPECT_EQ(r.sum, r.a + r.b);
    EXPECT_EQ(r.difference, r.a - r.b);
    EXPECT_TRUE(near(r.product, a * b));
    EXPECT_EQ(r.conjugate, std::conj(r.a));
    EXPECT_EQ(r.compound, (R(1) - r.a - r.b) * std::complex<R>(0, -2));
    EXPECT_EQ(r.through_pair, std::complex<R>(r.a.imag(), r.a.real()));
    EXPECT_EQ(r.narrowed, std::complex<float>(r.a));
    EXPECT_EQ(std::complex<R>(r.re, r.im), r.a);
    EXPECT_TRUE(near<R>(r.squared, std::norm(a)));
  }
}

template <class R>
void check_range(std::initializer_list<double> scales, Device device) {
  for (const double scale : scales) {
    for (const auto& r : compute(random_inputs<R>(scale), device)) {
      EXPECT_TRUE(near(r.quotient, Exact(r.a) / Exact(r.b)));
      if (scale < std::numeric_limits<R>::min()) continue;  // A subnormal has few digits.
      EXPECT_TRUE(near<R>(r.magnitude, std::abs(Exact(r.a))));
    }
  }
}

SPARSA_SUITE_ON_EACH_DEVICE(ComplexNumbers);

TEST_P(ComplexNumbers, AgreeWithTheStandardLibrary) {
  check_arithmetic<float>(device());
  check_arithmetic<double>(device());
}

TEST_P(ComplexNumbers, DivideAndMeasureOverTheWholeRange) {
  check_range<float>({1e-42, 1e-20, 1, 1e20, 1.5e38}, device());
  check_range<double>({1e-320, 1e-200, 1, 1e200, 8e307}, device());
}

TEST_P(ComplexNumbers, KeepASmallPartBesideALargeOne) {
  const auto floats = compute<float>({{{-501, -1e20F}, {1e20F, 0}},
                                      {{1e20F, 1e20F}, {1e20F, -1e20F}},
                                      {{3e20F, 4e20F}, 0},
                                      {{3e-25F, 4e-25F}, 1}},
                                     device());
  EXPECT_FLOAT_EQ(floats[0].quotient.real(), -5.01e-18F);
  EXPECT_FLOAT_EQ(floats[0].quotient.imag(), -1);
  EXPECT_EQ(floats[1].quotient, std::complex<float>(0, 1));
  EXPECT_FLOAT_EQ(floats[2].magnitude, 5e20F);
  EXPECT_TRUE(std::isinf(floats[2].quotient.real()));
  EXPECT_FLOAT_EQ(floats[3].magnitude, 5e-25F);

  const auto doubles = compute<double>({{{0x1p1023, 0x1p-1023}, {0x1p677, 0x1p-677}}}, device());
  EXPECT_EQ(doubles[0].quotient, std::complex<double>(0x1p346, -0x1p-1008));
}

}  // namespace
}  // namespace sparsa::test
