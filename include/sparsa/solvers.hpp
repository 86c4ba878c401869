// Iterative solvers for linear systems, least squares and a few eigenpairs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <sparsa/dense.hpp>
#include <sparsa/linear_operator.hpp>
#include <sparsa/preconditioners.hpp>

namespace sparsa {

enum class SolveMethod : std::uint8_t {
  cg,        ///< For Hermitian, definite matrices and preconditioners.
  gmres,     ///< For any square matrix.
  bicgstab,  ///< For any square matrix, in less memory and less surely.
  lsqr,      ///< For least squares, with a matrix of any shape.
};

enum class SolveStatus : std::uint8_t {
  converged,        ///< Said only of a true residual.
  iteration_limit,  ///< `max_iterations` were not enough.
  stopped,          ///< By the callback.
  stagnated,        ///< The residual no longer falls.
  breakdown,        ///< The method would have to divide by zero.
  indefinite,       ///< CG has found that the matrix is not definite.
  not_finite,       ///< NaN or infinity came from the input, an operator or an overflow.
};

/// The name of the enumerator.
const char* name(SolveMethod method);
const char* name(SolveStatus status);

struct SolveProgress {
  std::int64_t iterations;
  double residual;  ///< The method's estimate, relative as `rtol` is.
};

/// Returns whether to go on. It may also throw.
using SolveCallback = std::function<bool(const SolveProgress&)>;

template <Value T>
struct SolveOptions {
  /// The goal is norm(b - A * x) <= max(rtol * norm(b), atol).
  double rtol = sizeof(Real<T>) == sizeof(float) ? 1e-5 : 1e-8;
  double atol = 0;
  /// By default ten times the unknowns, but from 1,000 to 100,000.
  std::optional<std::int64_t> max_iterations{};
  /// The iterations between the restarts of GMRES, which keeps as many vectors.
  int restart = 30;
  /// Something near the inverse of A. It changes the iterations, but not the goal.
  LinearOperator<T> preconditioner{};
  SolveCallback callback{};
  /// The iterations between calls. The host waits for the device before each, so a GPU is at its
  /// fastest from about 32 on.
  int callback_interval = 1;
};

struct SolveResult {
  SolveStatus status;
  std::int64_t iterations;
  /// norm(b - A * x) / norm(b), computed from the x that is returned.
  double residual;
  /// LSQR has also converged when this, norm(A^H * r) / (norm(A) * norm(r)), is within `rtol`.
  std::optional<double> normal_residual{};

  bool converged() const { return status == SolveStatus::converged; }
};

enum class Which : std::uint8_t { largest, smallest };

template <Value T>
struct EigenOptions {
  int count = 1;
  Which which = Which::largest;  ///< By algebraic value.
  /// The goal is norm(A * v - value * v) <= rtol * norm(A) for each pair.
  double rtol = sizeof(Real<T>) == sizeof(float) ? 1e-5 : 1e-10;
  /// Products with A. By default ten times its rows, but from 10,000 to 100,000.
  std::optional<std::int64_t> max_iterations{};
  /// The vectors kept between restarts; by default twice the count, plus 30.
  std::optional<int> basis_size{};
  std::uint64_t seed = 1;    ///< Chooses the start vectors.
  SolveCallback callback{};  ///< Called at each restart.
};

template <Value T>
struct Eigenpairs {
  SolveStatus status;
  std::int64_t iterations;
  std::vector<double> values;     ///< The most extreme first.
  std::vector<double> residuals;  ///< norm(A * v - value * v), computed from what is returned.
  Dense<T> vectors;               ///< Orthonormal columns, on A's device.

  bool converged() const { return status == SolveStatus::converged; }
};

namespace detail {

template <Value T>
SolveResult solve(SolveMethod method, const LinearOperator<T>& a, VectorView<const T> b,
                  VectorView<T> x, const SolveOptions<T>& options);

template <Value T>
Eigenpairs<T> lanczos(const LinearOperator<T>& a, const EigenOptions<T>& options);

template <class B>
using OperatorFor = LinearOperator<ValueOf<B>>;

template <class B>
using OptionsFor = SolveOptions<ValueOf<B>>;

}  // namespace detail

/// Improves x towards a solution of A * x = b, on x's stream. An empty owner starts from zero.
/// Shapes, devices and options that do not fit throw InvalidArgument; all else is a status.
template <detail::StoredVector B, detail::StoredVector X>
SolveResult solve(SolveMethod method, const detail::OperatorFor<B>& a, const B& b, X&& x,
                  const detail::OptionsFor<B>& options = {}) {
  using T = detail::ValueOf<B>;
  if constexpr (std::same_as<X, Vector<T>&>) {
    if (x.empty()) x = Vector<T>(a.has_shape() ? a.cols() : b.size(), b.device());
  }
  return detail::solve<T>(method, a, b.view(), x.view(), options);
}

template <detail::StoredVector B, detail::StoredVector X>
SolveResult cg(const detail::OperatorFor<B>& a, const B& b, X&& x,
               const detail::OptionsFor<B>& options = {}) {
  return solve(SolveMethod::cg, a, b, x, options);
}

template <detail::StoredVector B, detail::StoredVector X>
SolveResult gmres(const detail::OperatorFor<B>& a, const B& b, X&& x,
                  const detail::OptionsFor<B>& options = {}) {
  return solve(SolveMethod::gmres, a, b, x, options);
}

template <detail::StoredVector B, detail::StoredVector X>
SolveResult bicgstab(const detail::OperatorFor<B>& a, const B& b, X&& x,
                     const detail::OptionsFor<B>& options = {}) {
  return solve(SolveMethod::bicgstab, a, b, x, options);
}

/// Minimises norm(b - A * x). A preconditioner is square, and acts on x's side.
template <detail::StoredVector B, detail::StoredVector X>
SolveResult lsqr(const detail::OperatorFor<B>& a, const B& b, X&& x,
                 const detail::OptionsFor<B>& options = {}) {
  return solve(SolveMethod::lsqr, a, b, x, options);
}

/// A few extreme eigenpairs of a Hermitian matrix, or of a LinearOperator that has a shape. A
/// repeated eigenvalue is listed as often as it occurs.
template <class Matrix>
Eigenpairs<detail::ValueOf<Matrix>> lanczos(
    const Matrix& a, const EigenOptions<detail::ValueOf<Matrix>>& options = {}) {
  return detail::lanczos<detail::ValueOf<Matrix>>(a, options);
}

}  // namespace sparsa
