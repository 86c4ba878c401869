// The driver that all methods for A * x = b share: it computes the true residual, judges it, and
// starts the method from it again for as long as that helps.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <sparsa/error.hpp>

#include "core/instantiate.hpp"
#include "solvers/method.hpp"

namespace sparsa {

const char* name(SolveMethod method) {
  return std::array{"cg", "gmres", "bicgstab", "lsqr"}.at(static_cast<std::size_t>(method));
}

const char* name(SolveStatus status) {
  return std::array{"converged", "iteration_limit", "stopped",   "stagnated",
                    "breakdown", "indefinite",      "not_finite"}
      .at(static_cast<std::size_t>(status));
}

namespace solvers {
namespace {

template <Value T>
void check_operator(const char* role, const LinearOperator<T>& a, std::int64_t rows,
                    std::int64_t cols, Device device, SolveMethod method) {
  if (method == SolveMethod::lsqr && !a.has_adjoint()) {
    throw InvalidArgument(fmt::format("lsqr needs the adjoint of the {}", role));
  }
  if (!a.has_shape()) return;
  if (a.rows() != rows || a.cols() != cols) {
    throw InvalidArgument(fmt::format("the {} is {} x {}, but the vectors need one of {} x {}",
                                      role, a.rows(), a.cols(), rows, cols));
  }
  detail::check_same_place(a.device(), device);
}

/// The operator's own parts, or else one that is the whole.
template <Value T>
Parts checked_parts(SolveMethod method, const LinearOperator<T>& a, VectorView<const T> b,
                    VectorView<T> x, const SolveOptions<T>& options) {
  if (!a) throw InvalidArgument("the operator is empty");
  Parts parts = a.parts().value_or(
      Parts{a.has_shape() ? a.rows() : b.size(), a.has_shape() ? a.cols() : x.size(), 0, {}});
  if (method != SolveMethod::lsqr && (parts.rows != parts.cols || a.rows() != a.cols())) {
    throw InvalidArgument(fmt::format("{} needs a square matrix, not a {} x {} one; lsqr takes any",
                                      name(method), parts.rows, parts.cols));
  }
  detail::check_same_place(b.device(), x.device());
  check_operator("matrix", a, b.size(), x.size(), x.device(), method);
  if (const LinearOperator<T>& m = options.preconditioner) {
    check_operator("preconditioner", m, x.size(), x.size(), x.device(), method);
  }
  check_not_negative("rtol", options.rtol);
  check_not_negative("atol", options.atol);
  check_not_negative("max_iterations", static_cast<double>(options.max_iterations.value_or(0)));
  check_positive("restart", options.restart);
  check_positive("callback_interval", options.callback_interval);
  return parts;
}

template <Value T>
std::unique_ptr<Method<T>> make_method(SolveMethod method, const System<T>& system) {
  const std::array makers{make_cg<T>, make_gmres<T>, make_bicgstab<T>, make_lsqr<T>};
  return makers.at(static_cast<std::size_t>(method))(system);
}

/// Notices when several runs in a row have together gained next to nothing.
class Stagnation {
 public:
  bool is_reached(double residual) {
    constexpr double least_gain = 0.999;
    constexpr int patience = 5;
    if (residual >= least_gain * best_) return ++idle_runs_ == patience;
    best_ = residual;
    idle_runs_ = 0;
    return false;
  }

 private:
  double best_ = std::numeric_limits<double>::infinity();
  int idle_runs_ = 0;
};

template <Value T>
SolveResult drive(Method<T>& method, const System<T>& system, VectorView<const T> b,
                  double b_norm) {
  const VectorView<T> r = system.r;
  const double target = std::max(system.options.rtol, system.options.atol / b_norm);
  Course& course = system.course;
  Stagnation stagnation;
  for (Ending ending;;) {
    system.a.apply(system.x, r);
    system.space.run(Step<T>().set(r, {{1, b}, {-1, r}}));
    const double r_norm = system.space.normalize(r);
    const double residual = r_norm / b_norm;
    const std::optional<double> normal = method.normal_residual();
    const auto result = [&](SolveStatus status) {
      return SolveResult{status, course.iterations(), residual, normal};
    };

    if (!std::isfinite(residual)) return result(SolveStatus::not_finite);
    if (residual <= target || (normal && *normal <= system.options.rtol)) {
      return result(SolveStatus::converged);
    }
    const bool was_misled = ending == SolveStatus::converged;
    if (ending && !was_misled) return result(*ending);
    if (course.is_at_limit()) return result(SolveStatus::iteration_limit);
    if (stagnation.is_reached(residual)) return result(SolveStatus::stagnated);

    // An estimate that has drifted would again stop just short of the target.
    const double goal = target / residual * (was_misled ? 0.5 : 1);
    course.start_run(residual, std::max(goal, epsilon<T>));
    ending = method.run(r_norm);
  }
}

}  // namespace
}  // namespace solvers

template <Value T>
SolveResult detail::solve(SolveMethod method, const LinearOperator<T>& a, VectorView<const T> b,
                          VectorView<T> x, const SolveOptions<T>& options) {
  using namespace solvers;
  const Parts parts = checked_parts(method, a, b, x, options);
  const Device device = x.device();
  Space<T> space(device, parts.sum);
  const Vector<T> kept_b(b.on(device), device);  // x may overlap b.
  Vector<T> r = kept_b.clone();
  const double b_norm = space.normalize(r);
  if (!std::isfinite(b_norm)) return {SolveStatus::not_finite, 0, std::nan("")};
  if (b_norm == 0) {
    fill<T>(x, 0);
    return {SolveStatus::converged, 0, 0};
  }

  const std::int64_t limit =
      options.max_iterations.value_or(10 * std::clamp<std::int64_t>(parts.cols, 100, 10'000));
  Course course(limit, shared_by_parts(options.callback, parts.sum), options.callback_interval,
                device.is_gpu() && !parts.sum);
  const System<T> system{a, options, parts.cols, space, course, x, r};
  return drive<T>(*make_method(method, system), system, kept_b, b_norm);
}

#define SPARSA_INSTANTIATE(T)                                                                    \
  template SolveResult detail::solve(SolveMethod, const LinearOperator<T>&, VectorView<const T>, \
                                     VectorView<T>, const SolveOptions<T>&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa
