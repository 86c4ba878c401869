// All of `solve` that does not depend on where the matrix is: the choice of method, the progress
// and the report.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include <sparsa/io.hpp>
#include <sparsa/solvers.hpp>

#include "arguments.hpp"
#include "report.hpp"

namespace sparsa::cli {

/// Whether A - A^H is mere rounding, by its norm and that of A's entries off the diagonal.
template <Value T>
bool is_rounding(double difference, double off_diagonal) {
  return difference <= 100 * std::numeric_limits<Real<T>>::epsilon() * off_diagonal;
}

/// Counts of a diagonal's elements. Those of several parts add.
struct DiagonalSigns {
  std::int64_t positive = 0;
  std::int64_t negative = 0;
  std::int64_t invertible = 0;
};

template <Value T>
DiagonalSigns signs_of(const std::vector<T>& diagonal) {
  DiagonalSigns signs;
  for (const T element : diagonal) {
    signs.positive += std::real(element) > 0;
    signs.negative += std::real(element) < 0;
    signs.invertible += std::isnormal(std::abs(element));
  }
  return signs;
}

/// What the choice of method goes by.
struct MatrixTraits {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool hermitian = false;
  DiagonalSigns diagonal{};
};

/// Whether to take A for Hermitian. `look` costs a transpose, so it is called only where the method
/// is open and the file does not tell.
bool counts_as_hermitian(const Solve& job, const FileHeader& a, const std::function<bool()>& look);

/// Throws unless the file holds one number for each row of A.
void check_right_side(const Solve& job, const FileHeader& a, const FileHeader& b);

/// A callback that keeps a status line up to date for as long as it lives; none without a terminal.
SolveCallback progress_line(const char* method, double goal);

/// Says on stderr why, unless the status is `converged`.
Exit exit_for(SolveStatus status);

/// Adds `converged`, `status` and `iterations`.
void add_status(Report& report, SolveStatus status, std::int64_t iterations);

/// One run of the command: the methods to try, in order, and how the last has ended.
class Solving {
 public:
  Solving(const Solve& job, const MatrixTraits& traits);

  /// Calls `attempt(method, options)`, which solves from zero, until one converges or none is
  /// left. `make_jacobi(block_size)` gives the preconditioner.
  template <Value T, class MakeJacobi, class Attempt>
  void run(Device device, bool shows_progress, MakeJacobi make_jacobi, Attempt attempt) {
    SolveOptions<T> options;
    options.rtol = job_.rtol.value_or(options.rtol);
    options.max_iterations = job_.max_iterations;
    options.restart = job_.restart.value_or(options.restart);
    options.callback_interval = device.is_gpu() ? 32 : 1;
    if (preconditioner_ != Solve::Preconditioner::none) {
      const bool by_blocks = preconditioner_ == Solve::Preconditioner::block_jacobi;
      options.preconditioner = make_jacobi(by_blocks ? job_.block_size : 1);
    }
    try_each(options.rtol, shows_progress, [&](SolveMethod method, const SolveCallback& callback) {
      SolveOptions<T> watched = options;
      watched.callback = callback;
      return attempt(method, watched);
    });
  }

  const SolveResult& result() const { return trials_.back().result; }
  void add_to(Report& report) const;

 private:
  using Attempt = std::function<SolveResult(SolveMethod, const SolveCallback&)>;

  struct Trial {
    SolveMethod method;
    SolveResult result;
  };

  void try_each(double rtol, bool shows_progress, const Attempt& attempt);

  const Solve& job_;
  std::vector<SolveMethod> methods_;
  Solve::Preconditioner preconditioner_;
  std::vector<Trial> trials_;
};

}  // namespace sparsa::cli
