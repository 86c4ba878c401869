#include <limits>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/solvers.hpp>
#include <sparsa/to_blocks.hpp>

#include "solvers/problems.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"

namespace sparsa::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;
using enum SolveMethod;
using enum SolveStatus;
using In = VectorView<const double>;
using Out = VectorView<double>;

constexpr std::array methods{cg, gmres, bicgstab, lsqr};

struct Answer : SolveResult {
  Numbers x;
};

/// Solves from zero, and checks that the residual in the result is the true one.
template <Value T = double>
Answer answer(Device device, SolveMethod method, const Reference& a, const Numbers& b,
              const SolveOptions<T>& options = {}) {
  const auto right = vector_of<T>(b, device);
  Vector<T> x;
  Answer got{solve(method, upload<T>(a, device), right, x, options), numbers_of(x)};
  if (got.status == not_finite) return got;
  const double residual =
      gap(numbers_of(right), times(rounded<T>(a), got.x)) / length(numbers_of(right));
  EXPECT_NEAR(got.residual, residual, 0.05 * residual + 50 * epsilon<T>) << name(method);
  return got;
}

SPARSA_SUITE_ON_EACH_DEVICE(Solve);

TEST_P(Solve, EveryMethodAndTypeWithAndWithoutAPreconditioner) {
  const std::int64_t size = slow() ? 30 : 10'000;
  const Numbers b = random_numbers(size);
  for (const SolveMethod method : methods) {
    SCOPED_TRACE(name(method));
    const Reference a = dominant(size, 1.5, method == cg);
    for_each_value_type([&]<class T> {
      SolveOptions<T> options{.restart = 5};
      const Answer plain = answer(device(), method, a, b, options);
      options.preconditioner = block_jacobi(upload<T>(a, device()), 2);
      const Answer helped = answer(device(), method, a, b, options);
      for (const Answer& got : {plain, helped}) {
        EXPECT_EQ(got.status, converged);
        EXPECT_LE(got.residual, options.rtol);
      }
      EXPECT_LT(helped.iterations, plain.iterations);
    });
  }
}

TEST_P(Solve, KrylovMethodsEndWithTheNumberOfEigenvalues) {
  const Reference a = diagonal_matrix({1, 2, 3, 1, 2, 3, 4, 4, 5});
  for (const SolveMethod method : methods) {
    const Answer got = answer(device(), method, a, Numbers(9, 1));
    EXPECT_EQ(got.status, converged) << name(method);
    EXPECT_EQ(got.iterations, 5) << name(method);
  }
}

TEST_P(Solve, AZeroRightHandSideNeedsNoIteration) {
  for (const Reference& a : {diagonal_matrix({1, 1}), from_rows({{4, 1}, {1, 3}}), Reference()}) {
    for (const SolveMethod method : methods) {
      for (const double start : {0, 7}) {
        Vector<double> x(a.rows, start, device());
        const SolveResult got =
            solve(method, upload(a, device()), Vector<double>(a.rows, device()), x);
        EXPECT_EQ(got.status, converged);
        EXPECT_EQ(got.iterations, 0);
        EXPECT_EQ(got.residual, 0);
        EXPECT_EQ(numbers_of(x), Numbers(a.rows));
      }
    }
  }
}

Reference hilbert(int size) {
  std::vector<Numbers> rows(size, Numbers(size));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) rows[i][j] = 1.0 / (i + j + 1);
  }
  return from_rows(rows);
}

TEST_P(Solve, GmresDoesNotClaimTheHilbertMatrix) {
  const Reference a = hilbert(48);
  const Numbers b = times(a, Numbers(48, 1));
  for (const int limit : {3, 4}) {
    const Answer got =
        answer(device(), gmres, a, b, {.rtol = 1e-12, .max_iterations = limit, .restart = 2});
    EXPECT_EQ(got.status, iteration_limit);
    EXPECT_EQ(got.iterations, limit);
    EXPECT_GT(got.residual, 1e-4);
  }
}

TEST_P(Solve, GmresKeepsItsBasisOrthogonalWhereOnePassWouldNot) {
  Numbers graded(40);
  for (int i = 0; i < 40; ++i) graded[i] = std::pow(10, -i / 5.0);
  const Answer got = answer(device(), gmres, diagonal_matrix(graded), Numbers(40, 1),
                            {.rtol = 1e-7, .restart = 40});
  EXPECT_EQ(got.status, converged);
  EXPECT_LE(got.iterations, 40);
}

TEST_P(Solve, AnExactPreconditionerTakesOneIteration) {
  std::vector<Numbers> rows(5, Numbers(5));
  for (int i = 0; i < 5; ++i) {
    for (int j = 0; j <= i; ++j) rows[i][j] = rows[j][i] = (j + 1) * (5 - i) / 6.0;
  }
  const auto inverse = upload(from_rows(rows), device());
  const auto apply = [&](In x, Out y) { multiply(1, inverse, x, 0, y); };
  for (const SolveMethod method : {bicgstab, cg, gmres}) {
    answer(device(), method, laplacian(2), random_numbers(4));
    const Answer got = answer(device(), method, tridiagonal(5, -1, 2, -1), Numbers(5, 1),
                              {.preconditioner = apply});
    EXPECT_EQ(got.status, converged);
    EXPECT_EQ(got.iterations, 1);
    EXPECT_LE(gap(got.x, {2.5, 4, 4.5, 4, 2.5}), 1e-13);
  }
}

TEST_P(Solve, LsqrFindsLeastSquaresAndLeastNorms) {
  const Answer line = answer(device(), lsqr, from_rows({{1, 0}, {1, 1}, {1, 2}}), {6, 0, 0});
  EXPECT_EQ(line.status, converged);
  EXPECT_LE(gap(line.x, {5, -3}), 1e-12);
  EXPECT_LE(line.normal_residual.value(), 1e-8);
  EXPECT_LE(gap(answer(device(), lsqr, from_rows({{1, 2, 2}}), {9}).x, {1, 2, 2}), 1e-12);
  EXPECT_EQ(answer(device(), lsqr, diagonal_matrix({1, 0}), {0, 1}).status, converged);

  const Reference a = Generator().scattered(60, 12, {1, 4});
  const Numbers b = random_numbers(60);
  const Answer got = answer<Scalar>(device(), lsqr, a, b);
  EXPECT_EQ(got.status, converged);
  EXPECT_LE(length(times(conjugated(transposed(a)), plus(b, -1, times(a, got.x)))), 1e-6);
}

TEST_P(Solve, TroubleHasAStatusAndLeavesXFinite) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const auto status = [&](SolveMethod method, const Reference& a, const Numbers& b,
                          const SolveOptions<double>& options = {}) {
    const Answer got = answer(device(), method, a, b, options);
    EXPECT_TRUE(std::isfinite(length(got.x)));
    return got.status;
  };
  const Reference exchange = from_rows({{0, 1}, {1, 0}});
  EXPECT_EQ(status(cg, exchange, {1, 0}), breakdown);
  EXPECT_EQ(status(bicgstab, exchange, {1, 0}), breakdown);
  EXPECT_EQ(status(gmres, exchange, {1, 0}), converged);
  EXPECT_EQ(status(gmres, exchange, {1, 0}, {.restart = 1}), stagnated);
  EXPECT_EQ(status(gmres, diagonal_matrix({1, 0}), {0, 1}), breakdown);
  EXPECT_EQ(status(cg, diagonal_matrix({3, 2, -1}), {1, 1, 1}), indefinite);
  EXPECT_EQ(status(cg, diagonal_matrix({-3, -2, -1}), {1, 1, 1}), converged);
  const auto poison = upload(diagonal_matrix({1, nan}), device());
  for (const SolveMethod method : methods) {
    SCOPED_TRACE(name(method));
    EXPECT_EQ(status(method, diagonal_matrix({1, nan}), {1, 1}), not_finite);
    EXPECT_EQ(status(method, diagonal_matrix({1, 2}), {1, nan}), not_finite);
    EXPECT_EQ(status(method, diagonal_matrix({1, 2}), {1, 1}, {.preconditioner = poison}),
              not_finite);
    EXPECT_EQ(status(method, laplacian(2), {1, 2, 3, 4}, {.max_iterations = 0}), iteration_limit);
  }
}

TEST_P(Solve, AGoalBelowThePrecisionIsNeverCalledConverged) {
  const int side = slow() ? 3 : 12;
  for (const SolveMethod method : methods) {
    const Answer got = answer<float>(device(), method, laplacian(side),
                                     random_numbers(std::int64_t{side} * side), {.rtol = 1e-12});
    EXPECT_THAT(got.status, testing::AnyOf(stagnated, iteration_limit)) << name(method);
    EXPECT_LE(got.residual, 1e-5) << name(method);
  }
}

TEST_P(Solve, TheScaleOfTheRightHandSideDoesNotMatter) {
  const Reference a = from_rows({{4, 1}, {1, 3}});
  for (const SolveMethod method : methods) {
    for (const double scale : {1e-290, 1e300}) {
      const Answer got = answer(device(), method, a, {6 * scale, 7 * scale});
      EXPECT_EQ(got.status, converged);
      EXPECT_LE(gap(got.x, {scale, 2 * scale}), 1e-12 * scale);
    }
    EXPECT_EQ(answer<float>(device(), method, a, {6e30, 7e30}).status, converged);
    EXPECT_EQ(answer(device(), method, a, {6, 7}, {.atol = 10}).iterations, 0);
  }
}

TEST_P(Solve, TheCallbackSeesEachIterationAndChangesNoBit) {
  const Reference a = laplacian(6);
  const Numbers b = random_numbers(36);
  for (const SolveMethod method : methods) {
    SCOPED_TRACE(name(method));
    std::vector<std::size_t> allocations;
    SolveProgress last{};
    SolveOptions<double> options{.rtol = 1e-5, .restart = 7};
    const Answer unwatched = answer(device(), method, a, b, options);
    options.callback = [&](const SolveProgress& progress) {
      last = progress;
      allocations.push_back(device().memory_usage().allocations);
      return true;
    };
    const Answer watched = answer(device(), method, a, b, options);
    EXPECT_EQ(watched.x, unwatched.x);
    EXPECT_EQ(std::ssize(allocations), unwatched.iterations);
    EXPECT_NEAR(last.residual, watched.residual, 1e-10);
    EXPECT_EQ(allocations.front(), allocations.back());

    options.callback = [](const SolveProgress& progress) { return progress.iterations < 4; };
    options.callback_interval = 3;
    const Answer stopped_early = answer(device(), method, a, b, options);
    EXPECT_EQ(stopped_early.status, stopped);
    EXPECT_EQ(stopped_early.x,
              answer(device(), method, a, b, {.max_iterations = 6, .restart = 7}).x);
  }
}

TEST_P(Solve, AnyMatrixOrCallableIsAnOperator) {
  const auto a = upload<double, std::int64_t>(from_rows({{4, 2}, {1, 3}}), device());
  const auto t = upload(from_rows({{4, 1}, {2, 3}}), device());
  const CsrView<const double> borrowed(2, 2, 4, t.offsets(), t.indices(), t.values(), device());
  const std::vector<LinearOperator<double>> operators{
      a,         t.adjoint(),       borrowed.transpose(),
      to_coo(a), to_bsr(a, {2, 2}), [&](In x, Out y) { multiply(1, a, x, 0, y); }};
  for (const LinearOperator<double>& op : operators) {
    Vector<double> x({8, 7}, device());
    EXPECT_TRUE(sparsa::gmres(op, x, x).converged());
    EXPECT_THAT(x.to_vector(), Pointwise(DoubleNear(1e-12), {1, 2}));
  }
  Vector<double> spaced({1, 9, 2}, device());
  const SolveResult got =
      sparsa::bicgstab(a, Vector<double>({8, 7}, device()), Out(2, spaced.data(), 2, device()));
  EXPECT_EQ(got.iterations, 0);
  EXPECT_THAT(spaced.to_vector(), ElementsAre(1, 9, 2));
}

// This process stands for one of two that hold the same block of a block-diagonal system.
TEST_P(Solve, EveryInnerProductIsSummedOverTheParts) {
  const Reference block = laplacian(3);
  const auto a = upload(block, device());
  const auto apply = [&](In x, Out y) { multiply(1, a, x, 0, y); };
  const auto twice = [](std::span<double> sums) {
    for (double& sum : sums) sum *= 2;
  };
  const LinearOperator<double> part(9, 9, device(), apply, apply, Parts{18, 18, 0, twice});
  Numbers b = random_numbers(18);
  std::copy_n(b.begin(), 9, b.begin() + 9);
  for (const SolveMethod method : methods) {
    const Answer whole =
        answer(device(), method, block_diagonal({block, block}), b, {.max_iterations = 2});
    Vector<double> x;
    const SolveResult got = solve(method, part, vector_of({b.begin(), b.begin() + 9}, device()), x,
                                  {.max_iterations = 2});
    EXPECT_NEAR(got.residual, whole.residual, 1e-12) << name(method);
    EXPECT_LE(gap(numbers_of(x), whole.x), 1e-12) << name(method);
  }
}

TEST_P(Solve, WhatDoesNotFitIsRefused) {
  const auto refusal = [&](SolveMethod method, const LinearOperator<double>& a,
                           const SolveOptions<double>& options = {}) {
    Vector<double> x;
    return message_of<InvalidArgument>(
        [&] { solve(method, a, Vector<double>(2, 1, device()), x, options); });
  };
  const Csr<double> a(2, 2, device());
  const Csr<double> large(3, 3, device());
  EXPECT_THAT(refusal(cg, Csr<double>(2, 3, device())), HasSubstr("square matrix, not a 2 x 3"));
  EXPECT_THAT(refusal(gmres, large), HasSubstr("matrix is 3 x 3"));
  EXPECT_THAT(refusal(cg, a, {.preconditioner = large}), HasSubstr("preconditioner is 3 x 3"));
  EXPECT_THAT(refusal(lsqr, [](In, Out) {}), HasSubstr("adjoint"));
  EXPECT_THAT(refusal(cg, {}), HasSubstr("empty"));
  EXPECT_THAT(refusal(cg, a, {.rtol = -1}), HasSubstr("rtol"));
  EXPECT_THAT(refusal(gmres, a, {.restart = 0}), HasSubstr("restart"));
}

}  // namespace
}  // namespace sparsa::test
