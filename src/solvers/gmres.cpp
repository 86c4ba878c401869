// Restarted GMRES, preconditioned on the right; a run is one cycle. The basis grows on the device
// alone, and the host catches up with its small problem after each batch.
//
// One pass of Gram-Schmidt is half the work of two and is mostly enough. A vector's parts must add
// up to its length, and from the first that does not, every vector gets a second pass.

#include <algorithm>

#include "solvers/basis.hpp"
#include "solvers/hessenberg.hpp"
#include "solvers/method.hpp"

namespace sparsa::solvers {
namespace {

template <Value T>
class Gmres : public Method<T> {
 public:
  explicit Gmres(const System<T>& system) : system_(system) {}

  Ending run(double scale) override {
    system_.space.run(Step<T>().set(basis_[0], {{1, system_.r}}));
    problem_.clear();
    const Ending ending = build_basis();
    if (problem_.columns() == 0) return ending;
    const VectorView<T> x = system_.x;
    if (system_.options.preconditioner) {
      basis_.combine(1, problem_.solve(), 0, system_.r);
      system_.space.run(Step<T>().set(x, {{1, x}, {scale, system_.precondition(system_.r, z_)}}));
    } else {
      basis_.combine(scale, problem_.solve(), 1, x);
    }
    // After some progress, the true residual shows whether the matrix is singular.
    return ending == SolveStatus::breakdown ? std::nullopt : ending;
  }

 private:
  Ending build_basis() {
    while (problem_.columns() < size_) {
      const int first = problem_.columns() + 1;
      const int count = std::min(system_.course.next_batch(), size_ + 1 - first);
      for (int j = first; j < first + count; ++j) {
        system_.a.apply(system_.precondition(basis_[j - 1], z_), basis_[j]);
        basis_.orthonormalize(j, 0, takes_two_passes_);
      }
      basis_.fetch(first, count);
      for (int j = first; j < first + count; ++j) {
        if (!takes_two_passes_ && has_lost_orthogonality(j)) {
          takes_two_passes_ = true;
          break;
        }
        if (const Ending ending = take_column(j)) return ending;
      }
    }
    return std::nullopt;
  }

  bool has_lost_orthogonality(int j) const {
    const auto record = basis_.record(j);
    const double whole = std::pow(record.length_before, 2);
    const double rest = std::pow(record.length_after, 2);
    double parts = rest;
    for (int i = 0; i < j; ++i) parts += std::norm(record.first_pass[i]);
    return std::abs(whole - parts) + epsilon<T> * whole > std::sqrt(epsilon<T>) * rest;
  }

  Ending take_column(int j) {
    const auto record = basis_.record(j);
    if (!std::isfinite(record.length_before + record.length_after)) return SolveStatus::not_finite;
    const std::span<Scalar> column = problem_.next_column();
    for (int i = 0; i < j; ++i) column[i] = record.first_pass[i] + record.second_pass[i];
    const double noise = epsilon<T> * record.length_before;
    if (!problem_.append(record.length_after, noise)) return SolveStatus::breakdown;
    if (const Ending ending = system_.course.advance(problem_.residual())) return ending;
    if (record.length_after <= noise) return SolveStatus::breakdown;
    return std::nullopt;
  }

  System<T> system_;
  int size_ = static_cast<int>(std::min<std::int64_t>(system_.options.restart, system_.unknowns));
  Basis<T> basis_{system_.space, system_.x.size(), size_};
  Hessenberg problem_ = Hessenberg(size_);
  Vector<T> z_ = system_.new_preconditioned();
  bool takes_two_passes_ = false;
};

}  // namespace

SPARSA_DEFINE_METHOD(make_gmres, Gmres)

}  // namespace sparsa::solvers
