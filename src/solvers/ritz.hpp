// The small symmetric eigenproblem of Lanczos, and the only use of Eigen in the library.
#pragma once

#include <memory>
#include <span>

#include <sparsa/solvers.hpp>

namespace sparsa::solvers {

class RitzProblem {
 public:
  RitzProblem(int most_rows, Which which);
  RitzProblem(const RitzProblem&) = delete;
  RitzProblem& operator=(const RitzProblem&) = delete;
  ~RitzProblem();

  /// Makes every entry zero.
  void clear();
  /// An entry on or below the diagonal.
  double& operator()(int row, int col);

  /// Finds the eigenpairs of the first `size` rows and columns.
  void solve(int size);

  /// Of pair k, counted from the end that is wanted.
  double value(int k) const;
  std::span<const double> vector(int k) const;

 private:
  struct State;

  int place_of(int k) const;

  std::unique_ptr<State> state_;
  Which which_;
};

}  // namespace sparsa::solvers
