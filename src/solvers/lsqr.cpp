// LSQR (Paige and Saunders, 1982) on A * M, where M is the preconditioner. Both halves of the
// bidiagonalisation are queued together, so the host waits once an iteration, for its rotation.

#include <algorithm>
#include <utility>

#include "solvers/method.hpp"

namespace sparsa::solvers {
namespace {

template <Value T>
class Lsqr : public Method<T> {
 public:
  explicit Lsqr(const System<T>& system) : system_(system) {}

  // Also the first step of the run that may follow.
  std::optional<double> normal_residual() override {
    apply_adjoint(system_.r, v_);
    alpha_ = system_.space.normalize(v_);
    norm_ = std::max(norm_, alpha_);
    return alpha_ == 0 ? 0 : alpha_ / norm_;
  }

  Ending run(double scale) override {
    system_.space.run(Step<T>().set(w_, {{1, system_.precondition(v_, z_)}}));
    double rho_bar = alpha_;
    double phi_bar = 1;
    while (true) {
      const auto [beta, alpha] = bidiagonalize();
      if (!std::isfinite(alpha + beta)) return SolveStatus::not_finite;
      norm_ = std::max(norm_, std::hypot(std::exchange(alpha_, alpha), beta));
      const double rho = std::hypot(rho_bar, beta);
      if (rho == 0) return SolveStatus::breakdown;
      const double cosine = rho_bar / rho;
      const double sine = beta / rho;
      step_along_w(scale * (cosine * phi_bar / rho), sine * alpha / rho);
      rho_bar = -cosine * alpha;
      phi_bar *= sine;
      if (const Ending ending = system_.course.advance(phi_bar)) return ending;
      const double normal_goal = std::max(system_.options.rtol / 2, epsilon<T>);
      if (std::abs(rho_bar) <= normal_goal * norm_) return SolveStatus::converged;
    }
  }

 private:
  enum Field : std::uint8_t { u_u, v_v, fields };

  void apply_adjoint(VectorView<const T> u, VectorView<T> result) {
    const LinearOperator<T>& m = system_.options.preconditioner;
    if (!m) return system_.a.apply_adjoint(u, result);
    system_.a.apply_adjoint(u, z_);
    m.apply_adjoint(z_, result);
  }

  /// Brings u and v one step on, and returns their new lengths. v is not yet divided by its own.
  std::pair<double, double> bidiagonalize() {
    Space<T>& space = system_.space;
    const VectorView<T> u = system_.r;
    Scalar* const now = records_.on_device(0);
    system_.a.apply(system_.options.preconditioner ? z_ : v_, a_v_);
    space.run(Step<T>().set(u, {{1, a_v_}, {-alpha_, u}}).dot(u, u), now + u_u);
    space.run(Step<T>().set(u, {{Coefficient().over(now + u_u).root(), u}}));
    apply_adjoint(u, a_u_);
    const Coefficient beta = Coefficient().times(now + u_u).root();
    space.run(Step<T>().set(v_, {{1, a_u_}, {-beta, v_}}).dot(v_, v_), now + v_v);
    records_.fetch(0, 1);
    const Scalar* const squares = records_.on_host(0);
    return {std::sqrt(squares[u_u].real()), std::sqrt(squares[v_v].real())};
  }

  /// x += length * w, and then w = M * v - decay * w for the normalised v.
  void step_along_w(double length, double decay) {
    const VectorView<T> x = system_.x;
    Step<T> step = Step<T>().set(v_, {{alpha_ == 0 ? 0 : 1 / alpha_, v_}});
    if (system_.options.preconditioner) system_.space.run(std::exchange(step, {}));
    const VectorView<const T> z = system_.precondition(v_, z_);
    system_.space.run(step.set(x, {{1, x}, {length, w_}}).set(w_, {{1, z}, {-decay, w_}}));
  }

  System<T> system_;
  Vector<T> v_ = system_.new_vector();
  Vector<T> w_ = system_.new_vector();
  Vector<T> z_ = system_.new_preconditioned();  ///< M * v between iterations.
  Vector<T> a_u_ = system_.new_vector();
  Vector<T> a_v_ = Vector<T>::uninitialized(system_.r.size(), system_.r.device());
  Records records_{1, fields, system_.x.device()};
  double alpha_ = 0;
  double norm_ = 0;  ///< That of A * M is at least this.
};

}  // namespace

SPARSA_DEFINE_METHOD(make_lsqr, Lsqr)

}  // namespace sparsa::solvers
