#include <algorithm>
#include <limits>
#include <numbers>

#include <sparsa/error.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/solvers.hpp>

#include "solvers/problems.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

SPARSA_SUITE_ON_EACH_DEVICE(Lanczos);

/// Ascending. Most of them come twice.
std::vector<double> laplacian_eigenvalues(int side) {
  const auto along = [&](int k) {
    return 2 - 2 * std::cos(std::numbers::pi * (k + 1) / (side + 1));
  };
  std::vector<double> values(std::size_t{1} * side * side);
  for (int k = 0; k < side * side; ++k) values[k] = along(k / side) + along(k % side);
  std::ranges::sort(values);
  return values;
}

void expect_pairs(const Reference& a, const std::vector<double>& expected,
                  const std::vector<double>& values, const std::vector<double>& residuals,
                  const Numbers& vectors, double tolerance) {
  const auto column = [&](std::int64_t k) {
    return Numbers(vectors.begin() + k * a.rows, vectors.begin() + (k + 1) * a.rows);
  };
  for (std::int64_t k = 0; k < std::ssize(values); ++k) {
    EXPECT_NEAR(values[k], expected[k], tolerance) << k;
    const double residual = length(plus(times(a, column(k)), -values[k], column(k)));
    EXPECT_LE(residual, tolerance) << k;
    EXPECT_NEAR(residuals[k], residual, tolerance / 10) << k;
    for (std::int64_t j = 0; j <= k; ++j) {
      EXPECT_NEAR(std::abs(inner_product(column(j), column(k))), j == k ? 1 : 0, tolerance);
    }
  }
}

template <Value T = double>
void check(Device device, const Reference& a, std::vector<double> ascending,
           const EigenOptions<T>& options) {
  const Eigenpairs<T> got = lanczos(upload<T>(a, device), options);
  EXPECT_EQ(got.status, SolveStatus::converged);
  ASSERT_EQ(std::ssize(got.values), options.count);
  const double norm = std::max(std::abs(ascending.front()), std::abs(ascending.back()));
  if (options.which == Which::largest) std::ranges::reverse(ascending);
  expect_pairs(a, ascending, got.values, got.residuals, numbers_of(got.vectors),
               options.rtol * norm + 4 * epsilon<T>);
}

TEST_P(Lanczos, FindsEitherEndOfALaplacianWithItsRepeats) {
  const int side = slow() ? 3 : 30;
  for (const Which which : {Which::smallest, Which::largest}) {
    for_each_value_type([&]<class T> {
      check<T>(device(), laplacian(side, ComplexValue<T> ? 0.7 : 0), laplacian_eigenvalues(side),
               {.count = 6, .which = which});
    });
  }
}

TEST_P(Lanczos, RestartsFindEveryCopyOfAnEigenvalue) {
  std::vector<double> values(slow() ? 20 : 500);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = i < 3 ? -1 : std::sqrt(i);
  check(device(), diagonal_matrix({values.begin(), values.end()}), values,
        {.count = 4, .which = Which::smallest, .rtol = 1e-4, .basis_size = 12});
}

TEST_P(Lanczos, ValuesThatStandClearOfAClusterTakeFewProducts) {
  if (emulated()) GTEST_SKIP() << "too large for the emulator";
  std::vector<double> values(40'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i) / 40'000;
  for (const auto& top : {std::vector{1.5, 2.0, 3.0}, {1.5, 2.0, 2.0, 2.0}, {1.05, 1.06, 1.06}}) {
    std::ranges::copy_backward(top, values.end());
    const Reference a = diagonal_matrix({values.begin(), values.end()});
    check(device(), a, values, {.count = 3});
    // To resolve the top of the cluster would take thousands.
    EXPECT_LT(lanczos(upload(a, device()), {.count = 3}).iterations, 300);
    std::fill(values.end() - 4, values.end(), 1);
  }
}

TEST_P(Lanczos, InvariantSubspacesAndTinyMatrices) {
  check(device(), diagonal_matrix({5}), {5}, {});
  check(device(), from_rows({{2, 1}, {1, 2}}), {1, 3}, {.count = 2});
  check(device(), diagonal_matrix(Numbers(12, 1)), std::vector(12, 1.0),
        {.count = 2, .basis_size = 5});
  check(device(), diagonal_matrix(Numbers(6, 0)), std::vector(6, 0.0), {.count = 3});
}

TEST_P(Lanczos, TakesACallable) {
  const auto a = upload(diagonal_matrix({1, -4, 3}), device());
  const LinearOperator<double> negated(
      3, 3, device(),
      [&](VectorView<const double> x, VectorView<double> y) { multiply(-1, a, x, 0, y); });
  EXPECT_NEAR(lanczos(negated).values[0], 4, 1e-13);
}

TEST_P(Lanczos, SaysWhyItHasNotConverged) {
  const auto a = upload(laplacian(8), device());
  const auto limited = lanczos(a, {.max_iterations = 5});
  EXPECT_EQ(limited.status, SolveStatus::iteration_limit);
  EXPECT_EQ(limited.iterations, 5);
  EXPECT_GT(limited.residuals[0], 1e-3);
  EXPECT_EQ(lanczos(a, {.basis_size = 4, .callback = [](SolveProgress) { return false; }}).status,
            SolveStatus::stopped);
  const auto status = [&](const Reference& b) { return lanczos(upload(b, device())).status; };
  EXPECT_EQ(status(diagonal_matrix({1, std::numeric_limits<double>::infinity()})),
            SolveStatus::not_finite);
  EXPECT_EQ(status(from_rows({{1, 5}, {0, 2}})), SolveStatus::stagnated);

  const auto refusal = [](const Csr<double>& b, const EigenOptions<double>& options) {
    return message_of<InvalidArgument>([&] { lanczos(b, options); });
  };
  EXPECT_THAT(refusal(Csr<double>(2, 3, device()), {}), HasSubstr("square"));
  EXPECT_THAT(refusal(a, {.count = 65}), HasSubstr("does not have 65"));
  EXPECT_THAT(refusal(a, {.count = 4, .basis_size = 5}), HasSubstr("too small"));
}

}  // namespace
}  // namespace sparsa::test
