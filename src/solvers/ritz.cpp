#include "solvers/ritz.hpp"

#include <Eigen/Eigenvalues>

namespace sparsa::solvers {

struct RitzProblem::State {
  explicit State(int rows) : matrix(Eigen::MatrixXd::Zero(rows, rows)), solver(rows) {}

  Eigen::MatrixXd matrix;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
};

RitzProblem::RitzProblem(int most_rows, Which which)
    : state_(std::make_unique<State>(most_rows)), which_(which) {}

RitzProblem::~RitzProblem() = default;

void RitzProblem::clear() { state_->matrix.setZero(); }

double& RitzProblem::operator()(int row, int col) { return state_->matrix(row, col); }

void RitzProblem::solve(int size) {
  state_->solver.compute(state_->matrix.topLeftCorner(size, size));
}

double RitzProblem::value(int k) const { return state_->solver.eigenvalues()[place_of(k)]; }

std::span<const double> RitzProblem::vector(int k) const {
  const auto column = state_->solver.eigenvectors().col(place_of(k));
  return {column.data(), static_cast<std::size_t>(column.size())};
}

int RitzProblem::place_of(int k) const {
  const auto size = static_cast<int>(state_->solver.eigenvalues().size());
  return which_ == Which::smallest ? k : size - 1 - k;
}

}  // namespace sparsa::solvers
