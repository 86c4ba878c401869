#include "solving.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/core.h>

#include <sparsa/error.hpp>

#include "status_line.hpp"

namespace sparsa::cli {
namespace {

/// As that of every definite matrix has.
bool diagonal_has_one_sign(const MatrixTraits& a) {
  return a.diagonal.positive == a.rows || a.diagonal.negative == a.rows;
}

/// The cheapest first. Each later one takes matrices that defeat those before it.
std::vector<SolveMethod> methods_for(const MatrixTraits& a) {
  using enum SolveMethod;
  if (a.rows != a.cols) return {lsqr};
  if (a.hermitian && diagonal_has_one_sign(a)) return {cg, gmres};
  return {gmres, bicgstab};
}

/// A preconditioner would change which of many solutions LSQR finds.
Solve::Preconditioner preconditioner_for(const MatrixTraits& a, SolveMethod method) {
  const bool suits = method != SolveMethod::lsqr && a.rows == a.cols &&
                     a.diagonal.invertible == a.rows &&
                     (method != SolveMethod::cg || diagonal_has_one_sign(a));
  return suits ? Solve::Preconditioner::jacobi : Solve::Preconditioner::none;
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

void Solving::try_each(const std::function<SolveResult(SolveMethod)>& attempt) {
  results_.clear();
  for (const SolveMethod method : methods_) {
    using enum SolveStatus;
    results_.push_back(attempt(method));
    const SolveStatus status = result().status;
    if (status != indefinite && status != breakdown && status != stagnated) return;
  }
}

void Solving::add_to(Report& report) const {
  const std::string method = sparsa::name(methods_[results_.size() - 1]);
  const std::string preconditioner = name(preconditioner_);
  std::string text = method;
  if (preconditioner_ != Solve::Preconditioner::none) text += " with " + preconditioner;
  for (std::size_t k = 0; k + 1 < results_.size(); ++k) {
    text += fmt::format("; {} came first: {}", sparsa::name(methods_[k]),
                        sparsa::name(results_[k].status));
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
