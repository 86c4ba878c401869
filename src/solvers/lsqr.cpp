// LSQR (Paige and Saunders, 1982) on A * M, where M is the preconditioner. The bidiagonalisation
// needs nothing from the host, and so runs a few iterations ahead and keeps their directions. The
// host then finds the rotations of all of them, and moves x.

#include <algorithm>
#include <utility>
#include <vector>

#include "solvers/method.hpp"

namespace sparsa::solvers {
namespace {

template <Value T>
class Lsqr : public Method<T> {
 public:
  explicit Lsqr(const System<T>& system) : system_(system) {
    std::ranges::generate(directions_, [&] { return system.new_vector(); });
  }

  // Also the first step of the run that may follow.
  std::optional<double> normal_residual() override {
    apply_adjoint(system_.r, v(0));
    alpha_ = system_.space.normalize(v(0));
    norm_ = std::max(norm_, alpha_);
    return alpha_ == 0 ? 0 : alpha_ / norm_;
  }

  Ending run(double scale) override {
    system_.space.run(Step<T>().set(w_, {{1, system_.precondition(v(0), direction(0))}}));
    rho_bar_ = alpha_;
    phi_bar_ = 1;
    return run_in_batches(
        system_.course, records_, [&](std::int64_t i) { bidiagonalize(i); },
        [&](std::int64_t i) { return rotate(i, scale); });
  }

 private:
  /// The squares of the lengths beta and alpha, which u and v have before they are normalised.
  enum Field : std::uint8_t { u_u, v_v, fields };

  /// M * v, for iteration i. Without a preconditioner, it is v's own place.
  Vector<T>& direction(std::int64_t i) { return directions_[i % depth_]; }
  VectorView<T> v(std::int64_t i) { return system_.options.preconditioner ? v_ : direction(i); }

  void apply_adjoint(VectorView<const T> u, VectorView<T> result) {
    const LinearOperator<T>& m = system_.options.preconditioner;
    if (!m) return system_.a.apply_adjoint(u, result);
    system_.a.apply_adjoint(u, before_m_);
    m.apply_adjoint(before_m_, result);
  }

  void bidiagonalize(std::int64_t i) {
    Space<T>& space = system_.space;
    const VectorView<T> u = system_.r;
    Scalar* const now = records_.on_device(i);
    const auto length = [](const Scalar* square) { return Coefficient().times(square).root(); };
    const auto normalize = [&](VectorView<T> y, const Scalar* square) {
      space.run(Step<T>().set(y, {{Coefficient().over(square).root(), y}}));
    };

    system_.a.apply(direction(i - 1), a_v_);
    const Coefficient alpha = i == 1 ? alpha_ : length(records_.on_device(i - 1) + v_v);
    space.run(Step<T>().set(u, {{1, a_v_}, {-alpha, u}}).dot(u, u), now + u_u);
    normalize(u, now + u_u);

    apply_adjoint(u, a_u_);
    space.run(Step<T>().set(v(i), {{1, a_u_}, {-length(now + u_u), v(i - 1)}}).dot(v(i), v(i)),
              now + v_v);
    normalize(v(i), now + v_v);
    system_.precondition(v(i), direction(i));
  }

  Ending rotate(std::int64_t i, double scale) {
    const double beta = std::sqrt(records_.on_host(i)[u_u].real());
    const double alpha = std::sqrt(records_.on_host(i)[v_v].real());
    if (!std::isfinite(alpha + beta)) return SolveStatus::not_finite;
    norm_ = std::max(norm_, std::hypot(std::exchange(alpha_, alpha), beta));
    const double rho = std::hypot(rho_bar_, beta);
    if (rho == 0) return SolveStatus::breakdown;
    const double cosine = rho_bar_ / rho;
    const double sine = beta / rho;
    system_.space.run(Step<T>()
                          .set(system_.x, {{1, system_.x}, {scale * (cosine * phi_bar_ / rho), w_}})
                          .set(w_, {{1, direction(i)}, {-sine * alpha / rho, w_}}));
    rho_bar_ = -cosine * alpha;
    phi_bar_ *= sine;

    if (const Ending ending = system_.course.advance(phi_bar_)) return ending;
    const double normal_goal = std::max(system_.options.rtol / 2, epsilon<T>);
    if (std::abs(rho_bar_) <= normal_goal * norm_) return SolveStatus::converged;
    return std::nullopt;
  }

  System<T> system_;
  int depth_ = system_.course.runs_ahead() ? 8 : 1;  ///< Each iteration ahead costs a vector.
  std::vector<Vector<T>> directions_ = std::vector<Vector<T>>(depth_);
  Vector<T> v_ = system_.new_preconditioned();
  Vector<T> before_m_ = system_.new_preconditioned();
  Vector<T> w_ = system_.new_vector();
  Vector<T> a_u_ = system_.new_vector();
  Vector<T> a_v_ = Vector<T>::uninitialized(system_.r.size(), system_.r.device());
  Records records_{depth_ + 1, fields, system_.x.device()};
  double alpha_ = 0;
  double rho_bar_ = 0;
  double phi_bar_ = 0;
  double norm_ = 0;  ///< That of A * M is at least this.
};

}  // namespace

SPARSA_DEFINE_METHOD(make_lsqr, Lsqr)

}  // namespace sparsa::solvers
