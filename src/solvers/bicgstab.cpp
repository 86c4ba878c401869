// BiCGSTAB, preconditioned on the right. An iteration is two half steps, each with one product with
// A, and the run may end after either.

#include <algorithm>

#include "solvers/method.hpp"

namespace sparsa::solvers {
namespace {

template <Value T>
class Bicgstab : public Method<T> {
 public:
  explicit Bicgstab(const System<T>& system) : system_(system) {}

  Ending run(double scale) override {
    const VectorView<T> r = system_.r;
    system_.space.run(Step<T>().set(shadow_, {{1, r}}).set(p_, {{1, r}}).dot(r, r).dot(r, r),
                      records_.on_device(0));
    const std::int64_t start = system_.course.iterations();
    const Ending ending = run_in_batches(
        system_.course, records_, [&](std::int64_t i) { queue(i, scale); },
        [&](std::int64_t i) { return judge(records_.on_host(i)); });
    // Once x has moved, a restart brings a new shadow vector, which mostly cures a breakdown.
    const bool has_moved = system_.course.iterations() > start;
    return ending == SolveStatus::breakdown && has_moved ? std::nullopt : ending;
  }

 private:
  /// An iteration's inner products. s is the residual after the first half, and t = A * M * s.
  enum Field : std::uint8_t { r_r, shadow_r, shadow_v, s_s, t_s, t_t, fields };

  void queue(std::int64_t i, double scale) {
    Space<T>& space = system_.space;
    const VectorView<T> x = system_.x;
    const VectorView<T> r = system_.r;
    const Scalar* const before = records_.on_device(i - 1);
    Scalar* const now = records_.on_device(i);
    const double goal = system_.course.goal();
    const auto while_large = [&](const Scalar* square) {
      return Step<T>().only_if(Coefficient().times(square), goal * goal);
    };
    const auto unless_zero = [](const Scalar* z) { return Coefficient().times(z).over(z); };

    const VectorView<const T> y = system_.precondition(p_, z_);
    system_.a.apply(y, v_);
    space.run(while_large(before + r_r).only_if(unless_zero(before + shadow_r), 0).dot(shadow_, v_),
              now + shadow_v);
    const Coefficient alpha = Coefficient().times(before + shadow_r).over(now + shadow_v);
    space.run(
        Step<T>().set(x, {{1, x}, {scale * alpha, y}}).set(r, {{1, r}, {-alpha, v_}}).dot(r, r),
        now + s_s);

    const VectorView<const T> z = system_.precondition(r, z_);
    system_.a.apply(z, t_);
    space.run(while_large(now + s_s).dot(t_, r).dot(t_, t_), now + t_s);
    const Coefficient omega = Coefficient().times(now + t_s).over(now + t_t);
    space.run(Step<T>()
                  .only_if(unless_zero(now + t_s), 0)
                  .set(x, {{1, x}, {scale * omega, z}})
                  .set(r, {{1, r}, {-omega, t_}})
                  .dot(r, r)
                  .dot(shadow_, r),
              now);

    const Coefficient beta_omega = Coefficient().times(now + shadow_r).over(now + shadow_v);
    const Coefficient beta = beta_omega.times(now + t_t).over(now + t_s);
    space.run(Step<T>().set(p_, {{1, r}, {beta, p_}, {-beta_omega, v_}}));
  }

  Ending judge(const Scalar* now) {
    if (!std::all_of(now, now + fields, is_finite)) return SolveStatus::not_finite;
    if (now[shadow_v] == 0.0) return SolveStatus::breakdown;
    const bool is_whole = now[t_s] != 0.0;
    const double reduction = std::sqrt(now[is_whole ? r_r : s_s].real());
    if (const Ending ending = system_.course.advance(reduction)) return ending;
    if (now[shadow_r] == 0.0) return SolveStatus::breakdown;
    return std::nullopt;
  }

  System<T> system_;
  Vector<T> shadow_ = system_.new_vector();
  Vector<T> p_ = system_.new_vector();
  Vector<T> v_ = system_.new_vector();
  Vector<T> t_ = system_.new_vector();
  Vector<T> z_ = system_.new_preconditioned();
  Records records_{Course::longest_batch + 1, fields, system_.x.device()};
};

}  // namespace

SPARSA_DEFINE_METHOD(make_bicgstab, Bicgstab)

}  // namespace sparsa::solvers
