#include <cmath>
#include <numbers>

#include "mpi/spread.hpp"

namespace sparsa::test {
namespace {

SPARSA_SUITE_ON_EACH_DEVICE(Solvers);

/// Tridiagonal, with -1 beside the diagonal.
Reference chain(std::int64_t size, double diagonal) {
  std::vector<Triplet> entries = triplets_of(Generator().star_stencil({size, 1, 1}));
  for (Triplet& t : entries) t.value = t.row == t.col ? diagonal : -1;
  return from_triplets(size, size, entries);
}

TEST_P(Solvers, TakeTheIterationsOfOneProcess) {
  using enum SolveMethod;
  Generator g;
  for (const std::int64_t size : {2, 50}) {
    const Reference a = chain(size, 6);
    const Reference solution = rounded<double>(g.full(size, 1));
    const mpi::Partition parts = uneven(g, size);
    const auto matrix = spread(a, parts, parts, device());
    const auto right_side = [&](mpi::Window rows) {
      std::vector<double> b;
      for (const Scalar v : product(rows_of(a, rows), solution).values) b.push_back(v.real());
      return Vector<double>(b, device());
    };
    const mpi::Vector<double> b(parts, right_side(parts.own()));
    for (const SolveMethod method : {cg, gmres, bicgstab, lsqr}) {
      SCOPED_TRACE(name(method));
      mpi::Vector<double> x;
      const SolveResult result = solve(method, matrix, b, x);
      EXPECT_TRUE(result.converged());
      const Reference own = rows_of(solution, parts.own());
      EXPECT_TRUE(close(download(x), own, filled(own, 1), 1e-8));

      Vector<double> alone;
      const auto whole = upload(a, Device::cpu());
      EXPECT_NEAR(result.iterations,
                  solve(method, whole, right_side({0, size}).to({}), alone).iterations, 1);
    }
  }
}

TEST_P(Solvers, TakePreconditionersAndACallbackOnOneRank) {
  const auto matrix = spread(chain(56, 2.5), device());
  const mpi::Vector<double> b(matrix.row_parts(), 1.0, device());
  const auto run = [&](const SolveOptions<double>& options) {
    mpi::Vector<double> x;
    return cg(prepare(matrix), b, x, options);
  };
  const SolveResult plain = run({.preconditioner = jacobi(matrix)});
  const SolveResult by_blocks = run({.preconditioner = block_jacobi(matrix, 8)});
  EXPECT_TRUE(plain.converged() && by_blocks.converged());
  EXPECT_LT(by_blocks.iterations, plain.iterations);
  const auto distributed = spread(chain(56, 10), device());
  EXPECT_TRUE(run({.preconditioner = distributed}).converged());

  SolveOptions<double> options;
  if (world().rank() + 1 == world().size()) {
    options.callback = [](const SolveProgress& now) { return now.iterations < 3; };
  }
  const SolveResult stopped = run(options);
  EXPECT_EQ(stopped.status, SolveStatus::stopped);
  EXPECT_EQ(stopped.iterations, 3);
}

TEST_P(Solvers, FitLeastSquares) {
  const auto matrix = spread(from_rows({{1, 0}, {1, 1}, {1, 2}, {1, 3}, {0, 1}}), device());
  mpi::Vector<double> x;
  EXPECT_TRUE(lsqr(matrix, mpi::Vector<double>(matrix.row_parts(), 1.0, device()), x).converged());
  const Reference own = rows_of(from_rows({{0.75}, {1.0 / 6}}), x.row_parts().own());
  EXPECT_TRUE(close(download(x), own, filled(own, 1), 1e-8));
}

TEST_P(Solvers, FindEigenvalues) {
  const auto pairs = lanczos(spread(chain(12, 2), device()), {.count = 2});
  EXPECT_TRUE(pairs.converged());
  for (const int k : {1, 2}) {
    EXPECT_NEAR(pairs.values.at(k - 1), 2 + 2 * std::cos(k * std::numbers::pi / 13), 1e-9);
  }
}

}  // namespace
}  // namespace sparsa::test
