#include "solving.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include <sparsa/error.hpp>

#include "status_line.hpp"

namespace sparsa::cli {
namespace {

/// As that of every definite matrix has.
bool diagonal_has_one_sign(const MatrixTraits& a) {
  return a.diagonal.positive == a.rows || a.diagonal.negative == a.rows;
}

/// Each later one takes matrices that defeat those before it: LSQR, for one, does not mind
/// eigenvalues on all sides of zero.
std::vector<SolveMethod> methods_for(const MatrixTraits& a) {
  using enum SolveMethod;
  if (a.rows != a.cols) return {lsqr};
  if (a.hermitian && diagonal_has_one_sign(a)) return {cg, gmres, lsqr, bicgstab};
  return {gmres, lsqr, bicgstab};
}

/// A preconditioner would change which of many solutions LSQR finds.
Solve::Preconditioner preconditioner_for(const MatrixTraits& a, SolveMethod method) {
  const bool suits = method != SolveMethod::lsqr && a.rows == a.cols &&
                     a.diagonal.invertible == a.rows &&
                     (method != SolveMethod::cg || diagonal_has_one_sign(a));
  return suits ? Solve::Preconditioner::jacobi : Solve::Preconditioner::none;
}

/// Also stops a method whose residual has not halved for long. CG is left alone, since nothing
/// would do better, and BiCGSTAB often wanders for a while before it converges.
SolveCallback until_stuck(SolveMethod method, SolveCallback progress) {
  if (method == SolveMethod::cg) return progress;
  const std::int64_t patience = method == SolveMethod::bicgstab ? 5000 : 500;
  return [patience, progress = std::move(progress),
          mark = SolveProgress{0, 1}](const SolveProgress& now) mutable {
    if (progress) progress(now);
    if (now.residual <= mark.residual / 2) mark = now;
    return now.iterations - mark.iterations < patience;
  };
}

bool leaves_hope(SolveMethod method, SolveStatus status) {
  using enum SolveStatus;
  return method == SolveMethod::cg ? status == indefinite || status == breakdown
                                   : status != converged;
}

const char* explanation(SolveStatus status) {
  constexpr std::array in_order_of_enum{
      "converged",
      "the limit of iterations was reached; see --max-iterations",
      "it was stopped",
      "the residual no longer falls",
      "the method broke down; the matrix may be singular",
      "cg needs a Hermitian, definite matrix; try --method gmres",
      "NaN or infinity is in the input, or has come from an overflow"};
  return in_order_of_enum.at(static_cast<std::size_t>(status));
}

}  // namespace

bool counts_as_hermitian(const Solve& job, const FileHeader& a, const std::function<bool()>& look) {
  if (job.method) return false;
  return (a.symmetry == Symmetry::symmetric && a.field != Field::complex) || look();
}

void check_right_side(const Solve& job, const FileHeader& a, const FileHeader& b) {
  if (b.rows == a.rows && b.cols == 1) return;
  throw InvalidArgument(fmt::format("{} is {} x {}, but {} needs one column of {} numbers",
                                    job.b.string(), b.rows, b.cols, job.a.string(), a.rows));
}

SolveCallback progress_line(const char* method, double goal) {
  if (!StatusLine::has_terminal()) return {};
  return [line = std::make_shared<StatusLine>(method), goal](const SolveProgress& now) {
    const double digits_done = std::log(now.residual) / std::log(goal);
    line->update(std::fmin(std::fmax(digits_done, 0), 0.99),
                 fmt::format(", iteration {}, residual {:.1e}", now.iterations, now.residual));
    return true;
  };
}

Exit exit_for(SolveStatus status) {
  if (status == SolveStatus::converged) return Exit::done;
  fmt::print(stderr, "sparsa: not converged: {}\n", explanation(status));
  return Exit::not_converged;
}

void add_status(Report& report, SolveStatus status, std::int64_t iterations) {
  const bool converged = status == SolveStatus::converged;
  const std::string word = sparsa::name(status);
  report.add("status",
             fmt::format("{} after {}", converged ? word : "not converged (" + word + ")",
                         counted(iterations, "iteration", "iterations")),
             {{"converged", converged}, {"status", word}, {"iterations", iterations}});
}

Solving::Solving(const Solve& job, const MatrixTraits& traits)
    : job_(job),
      methods_(job.method ? std::vector{*job.method} : methods_for(traits)),
      preconditioner_(job.preconditioner.value_or(preconditioner_for(traits, methods_.front()))) {}

void Solving::try_each(double rtol, bool shows_progress, const Attempt& attempt) {
  const bool has_choice = methods_.size() > 1;
  const auto take = [&](SolveMethod method, bool may_give_way) {
    SolveCallback callback = shows_progress ? progress_line(sparsa::name(method), rtol) : nullptr;
    if (may_give_way) callback = until_stuck(method, callback);
    SolveResult got = attempt(method, callback);
    // Nobody has asked for least squares.
    if (has_choice && got.converged() && got.residual > rtol) got.status = SolveStatus::stagnated;
    trials_.push_back({method, got});
  };
  trials_.clear();
  for (const SolveMethod method : methods_) {
    take(method, has_choice);
    if (!has_choice || !leaves_hope(method, result().status)) return;
  }
  // The one that came nearest runs again, to its own end.
  const auto distance = [](const Trial& trial) {
    return std::fmin(trial.result.residual, INFINITY);
  };
  take(std::ranges::min(trials_, {}, distance).method, false);
}

void Solving::add_to(Report& report) const {
  const std::string method = sparsa::name(trials_.back().method);
  const std::string preconditioner = name(preconditioner_);
  std::string text = method;
  if (preconditioner_ != Solve::Preconditioner::none) text += " with " + preconditioner;
  const char* separator = "; also tried ";
  for (const Trial& trial : trials_) {
    if (trial.method == trials_.back().method) continue;
    const SolveStatus status = trial.result.status;
    text += fmt::format("{}{} ({})", std::exchange(separator, ", "), sparsa::name(trial.method),
                        status == SolveStatus::stopped ? "too slow" : sparsa::name(status));
  }
  report.add("method", text, {{"method", method}, {"preconditioner", preconditioner}});
  add_status(report, result().status, result().iterations);
  report.add("residual", fmt::format("{:.3g} (|b - Ax| / |b|)", result().residual),
             {{"residual", result().residual}});
  if (const auto normal = result().normal_residual) {
    report.add("least squares", fmt::format("{:.3g} (|A^H r| / |A| |r|)", *normal),
               {{"normal_residual", *normal}});
  }
}

}  // namespace sparsa::cli
