// Smoothed-aggregation multigrid as a preconditioner for CG. The aggregates are chosen once, on the
// host. When A's values change, Galerkin plans bring every level up to date on the device.
//
// usage: example_multigrid [A [x]]
// A is symmetric and positive definite, and the right-hand side is all ones.

#include <algorithm>
#include <iostream>
#include <memory>

#include <sparsa/sparsa.hpp>

using namespace sparsa;
using Matrix = Csr<double>;
using In = VectorView<const double>;
using Out = VectorView<double>;

namespace {

/// Has a one at (i, k) if node i is in aggregate k. A node without strong neighbours is in none.
Matrix aggregates(const Matrix& a) {
  const Matrix strong = prune(scale_rows(a, reciprocal(diagonal(a))), 0.02).to(Device::cpu());
  std::vector<int> owner(a.rows(), -1);
  const auto is_free = [&](int node) { return owner[node] < 0; };
  const auto around = [&](int node) {
    return std::span(strong.indices() + strong.offsets()[node],
                     strong.indices() + strong.offsets()[node + 1]);
  };
  int count = 0;
  for (int root = 0; root < a.rows(); ++root) {
    if (around(root).size() < 2 || !std::ranges::all_of(around(root), is_free)) continue;
    for (const int node : around(root)) owner[node] = count;
    ++count;
  }
  std::vector<int> rows;
  std::vector<int> cols;
  for (int node = 0; node < a.rows(); ++node) {
    const auto taken = std::ranges::find_if_not(around(node), is_free);
    if (taken == around(node).end()) continue;
    rows.push_back(node);
    cols.push_back(owner[is_free(node) ? *taken : node]);
  }
  const std::vector<double> ones(rows.size(), 1);
  return to_csr(Coo<double>(a.rows(), count, rows, cols, ones, a.device()));
}

/// One level, and through it all the coarser ones.
class Multigrid {
 public:
  /// A has to outlive the cycles, and to keep its pattern in later calls.
  void update(const Matrix& a) {
    a_ = &a;
    if (a.rows() <= largest_jacobi_block) {
      smoother_ = block_jacobi(a, largest_jacobi_block);  // One block: the exact inverse.
      return;
    }
    // Jacobi with the rows' 1-norms for a diagonal converges for every weight below 2.
    smoother_ = diagonal_matrix(reciprocal(row_norms(a, Norm::one)));
    smoother_ *= 4.0 / 3;
    if (!coarser_) tentative_ = aggregates(a);
    p_ = tentative_ - smoother_ * (a * tentative_);
    if (!coarser_) {
      galerkin_ = plan_galerkin(a, p_);
      coarser_ = std::make_unique<Multigrid>();
      r_ = Vector<double>(a.rows(), a.device());
      coarse_b_ = Vector<double>(p_.cols(), a.device());
      coarse_x_ = coarse_b_.clone();
    }
    galerkin_.multiply(a, p_, coarse_a_);
    coarser_->update(coarse_a_);
  }

  /// A V-cycle from zero. It smooths alike before and after, as CG needs.
  void cycle(In b, Out x) {
    x = smoother_ * b;
    if (!coarser_) return;
    r_ = b - *a_ * x;
    coarse_b_ = p_.transpose() * r_;
    coarser_->cycle(coarse_b_, coarse_x_);
    x += p_ * coarse_x_;
    r_ = b - *a_ * x;
    x += smoother_ * r_;
  }

 private:
  const Matrix* a_ = nullptr;
  Matrix smoother_, tentative_, p_, coarse_a_;
  Vector<double> r_, coarse_b_, coarse_x_;
  Plan<Matrix> galerkin_;
  std::unique_ptr<Multigrid> coarser_;
};

Matrix poisson(int side, Device device) {
  const Matrix above = diagonal_matrix(Vector<double>(side - 1, 1.0, device), 1);
  const Matrix same = identity<double>(side, device);
  const Matrix line = 2 * same - above - above.transpose();
  return kron(line, same) + kron(same, line);
}

}  // namespace

int main(int argc, char** argv) try {
  const Device device = Device::best();
  const Matrix a = argc > 1 ? read<Matrix>(argv[1]).to(device) : poisson(200, device);
  const Vector<double> b(a.rows(), 1.0, device);
  Vector<double> x;
  const auto solve_with = [&](const char* label, const Matrix& matrix, LinearOperator<double> m) {
    x = {};
    const SolveResult result = cg(matrix, b, x, {.preconditioner = std::move(m)});
    std::cout << label << ": " << name(result.status) << " after " << result.iterations
              << " iterations, with residual " << result.residual << '\n';
    return result.converged();
  };
  solve_with("A, Jacobi", a, jacobi(a));

  Multigrid multigrid;
  const auto cycle = [&](In r, Out z) { multigrid.cycle(r, z); };
  multigrid.update(a);
  if (!solve_with("A, multigrid", a, cycle)) return 1;
  if (argc > 2) write(argv[2], x);

  // Other values in the same pattern, as an implicit time step has them.
  const Matrix shifted = a + 0.01 * diagonal_matrix(diagonal(a));
  multigrid.update(shifted);
  return solve_with("shifted A, multigrid", shifted, cycle) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
