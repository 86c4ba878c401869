// The course of one solve: it counts the iterations, tells the callback, and says how many of them
// to queue before the host next waits for the device.
#pragma once

#include <cstdint>
#include <optional>

#include <sparsa/solvers.hpp>

namespace sparsa::solvers {

/// Why a method has ended its run. Nothing means that it only wants a restart.
using Ending = std::optional<SolveStatus>;

/// A callback that gives all the parts of a spread system one answer, though only some have one.
SolveCallback shared_by_parts(SolveCallback callback, const SumOverParts& sum);

/// Throws unless the number is finite and not negative.
void check_not_negative(const char* option, double value);
void check_positive(const char* option, std::int64_t value);

class Course {
 public:
  static constexpr int longest_batch = 32;

  /// It pays to run ahead only where steps are queued, and nothing else waits for them.
  Course(std::int64_t limit, SolveCallback callback, int interval, bool runs_ahead);

  bool runs_ahead() const { return runs_ahead_; }
  std::int64_t iterations() const { return iterations_; }
  bool is_at_limit() const { return iterations_ >= limit_; }

  /// A run starts from this true residual, relative to b, and aims to reduce it to `goal` times
  /// that.
  void start_run(double residual, double goal);
  double goal() const { return goal_; }

  /// At least one, and no more than are likely to be needed.
  int next_batch() const;

  /// Counts an iteration, after which the residual is about `reduction` times the run's first.
  Ending advance(double reduction);

 private:
  std::int64_t limit_;
  SolveCallback callback_;
  int interval_;
  bool runs_ahead_;
  std::int64_t iterations_ = 0;
  double first_residual_ = 0;
  double run_residual_ = 0;
  double reduction_ = 1;
  double goal_ = 0;
};

}  // namespace sparsa::solvers
