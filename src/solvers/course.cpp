#include "solvers/course.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <sparsa/error.hpp>

namespace sparsa::solvers {
namespace {

bool any_part(bool vote, const SumOverParts& sum) {
  double votes = vote ? 1 : 0;
  sum({&votes, 1});
  return votes > 0;
}

}  // namespace

SolveCallback shared_by_parts(SolveCallback callback, const SumOverParts& sum) {
  if (!sum || !any_part(static_cast<bool>(callback), sum)) return callback;
  return [callback = std::move(callback), sum](const SolveProgress& progress) {
    return !any_part(callback && !callback(progress), sum);
  };
}

void check_not_negative(const char* option, double value) {
  if (std::isfinite(value) && value >= 0) return;
  throw InvalidArgument(fmt::format("{} has to be finite and at least 0, not {}", option, value));
}

void check_positive(const char* option, std::int64_t value) {
  if (value < 1)
    throw InvalidArgument(fmt::format("{} has to be at least 1, not {}", option, value));
}

Course::Course(std::int64_t limit, SolveCallback callback, int interval, bool runs_ahead)
    : limit_(limit), callback_(std::move(callback)), interval_(interval), runs_ahead_(runs_ahead) {}

void Course::start_run(double residual, double goal) {
  if (iterations_ == 0) first_residual_ = residual;
  run_residual_ = residual;
  reduction_ = 1;
  goal_ = goal;
}

// What is queued past the goal changes nothing, but its products with A are wasted. So batches
// start short and double, and end before the rate so far would reach the goal.
int Course::next_batch() const {
  if (!runs_ahead_) return 1;
  auto batch = std::min<std::int64_t>({longest_batch, iterations_ + 1, limit_ - iterations_});
  if (callback_) batch = std::min(batch, interval_ - iterations_ % interval_);
  if (const double so_far = reduction_ * run_residual_ / first_residual_; so_far < 1) {
    const double remaining =
        static_cast<double>(iterations_) * std::log(goal_ / reduction_) / std::log(so_far);
    batch = std::lround(std::fmax(std::fmin(std::ceil(0.8 * remaining), batch), 1));
  }
  return static_cast<int>(batch);
}

Ending Course::advance(double reduction) {
  ++iterations_;
  reduction_ = reduction;
  const SolveProgress progress{iterations_, reduction * run_residual_};
  if (callback_ && iterations_ % interval_ == 0 && !callback_(progress)) {
    return SolveStatus::stopped;
  }
  if (reduction <= goal_) return SolveStatus::converged;
  if (is_at_limit()) return SolveStatus::iteration_limit;
  return std::nullopt;
}

}  // namespace sparsa::solvers
