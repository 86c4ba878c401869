// Conjugate gradients. An iteration is the product with A and three passes over vectors.

#include <algorithm>
#include <utility>

#include "solvers/method.hpp"

namespace sparsa::solvers {
namespace {

template <Value T>
class Cg : public Method<T> {
 public:
  explicit Cg(const System<T>& system) : system_(system) {}

  Ending run(double scale) override {
    const VectorView<T> r = system_.r;
    const VectorView<const T> z = system_.precondition(r, z_);
    system_.space.run(Step<T>().set(p_, {{1, z}}).dot(r, r).dot(r, z), records_.on_device(0));
    return run_in_batches(
        system_.course, records_, [&](std::int64_t i) { queue(i, scale); },
        [&](std::int64_t i) { return judge(i); });
  }

 private:
  /// An iteration's inner products, where q = A * p and z is the preconditioned r.
  enum Field : std::uint8_t { r_r, r_z, p_q, fields };

  void queue(std::int64_t i, double scale) {
    Space<T>& space = system_.space;
    const VectorView<T> x = system_.x;
    const VectorView<T> r = system_.r;
    const Scalar* const before = records_.on_device(i - 1);
    Scalar* const now = records_.on_device(i);

    system_.a.apply(p_, q_);
    const double goal = system_.course.goal();
    Step<T> step = Step<T>().only_if(Coefficient().times(before + r_r), goal * goal);
    space.run(Step(step).dot(p_, q_), now + p_q);

    step.only_if(Coefficient().times(now + p_q).over((i > 1 ? before : now) + p_q), 0);
    const Coefficient alpha = Coefficient().times(before + r_z).over(now + p_q);
    Step<T> descent = Step(step).set(r, {{1, r}, {-alpha, q_}});
    const bool is_preconditioned = static_cast<bool>(system_.options.preconditioner);
    if (is_preconditioned) space.run(descent);
    const VectorView<const T> z = system_.precondition(r, z_);
    space.run(Step(is_preconditioned ? step : descent).dot(r, r).dot(r, z), now);

    const Coefficient beta = Coefficient().times(now + r_z).over(before + r_z);
    space.run(step.set(x, {{1, x}, {scale * alpha, p_}}).set(p_, {{1, z}, {beta, p_}}));
  }

  Ending judge(std::int64_t i) {
    const Scalar* const now = records_.on_host(i);
    if (!std::all_of(now, now + fields, is_finite)) return SolveStatus::not_finite;
    if (now[p_q].real() == 0) return SolveStatus::breakdown;
    const bool is_positive = now[p_q].real() > 0;
    if (std::exchange(was_positive_, is_positive) != is_positive && i > 1) {
      return SolveStatus::indefinite;
    }
    if (const Ending ending = system_.course.advance(std::sqrt(now[r_r].real()))) return ending;
    if (now[r_z] == 0.0) return SolveStatus::breakdown;
    return std::nullopt;
  }

  System<T> system_;
  Vector<T> p_ = system_.new_vector();
  Vector<T> q_ = system_.new_vector();
  Vector<T> z_ = system_.new_preconditioned();
  Records records_{Course::longest_batch + 1, fields, system_.x.device()};
  bool was_positive_ = true;
};

}  // namespace

SPARSA_DEFINE_METHOD(make_cg, Cg)

}  // namespace sparsa::solvers
