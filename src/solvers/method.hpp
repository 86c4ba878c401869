// A method for A * x = b, as solve.cpp drives it. Each run starts from a true residual, scaled to a
// norm of 1, and goes on until the method's own estimate has reached the goal. Only the driver
// decides whether the system is solved.
#pragma once

#include <algorithm>
#include <memory>

#include <sparsa/solvers.hpp>

#include "solvers/course.hpp"
#include "solvers/space.hpp"

namespace sparsa::solvers {

template <Value T>
struct System {
  const LinearOperator<T>& a;
  const SolveOptions<T>& options;
  std::int64_t unknowns;  ///< Over all parts.
  Space<T>& space;
  Course& course;
  VectorView<T> x;
  VectorView<T> r;  ///< The residual that a run starts from, and may overwrite.

  Vector<T> new_vector() const { return Vector<T>::uninitialized(x.size(), x.device()); }

  /// What `precondition` needs for its result.
  Vector<T> new_preconditioned() const {
    return options.preconditioner ? new_vector() : Vector<T>();
  }

  /// The preconditioner times v: in `storage`, or v itself if there is none.
  VectorView<const T> precondition(VectorView<const T> v, Vector<T>& storage) const {
    if (!options.preconditioner) return v;
    options.preconditioner.apply(v, storage);
    return storage;
  }
};

template <Value T>
class Method {
 public:
  virtual ~Method() = default;

  /// For least squares: norm(A^H * r) / norm(A). Called before each run.
  virtual std::optional<double> normal_residual() { return std::nullopt; }

  /// Adds to x `scale` times a solution for the right-hand side r.
  virtual Ending run(double scale) = 0;
};

/// For methods that queue whole iterations, which leave x alone once an earlier one has ended the
/// run. `queue(i)` is called for i = 1, 2, ..., and `judge(i)` later for each in turn.
template <class Queue, class Judge>
Ending run_in_batches(Course& course, Records& records, Queue queue, Judge judge) {
  for (std::int64_t first = 1;;) {
    const std::int64_t last =
        first + std::min<std::int64_t>(course.next_batch(), records.rows() - 1);
    for (std::int64_t i = first; i < last; ++i) queue(i);
    records.fetch(first, last - first);
    for (; first < last; ++first) {
      if (const Ending ending = judge(first)) return ending;
    }
  }
}

template <Value T>
std::unique_ptr<Method<T>> make_cg(const System<T>& system);
template <Value T>
std::unique_ptr<Method<T>> make_gmres(const System<T>& system);
template <Value T>
std::unique_ptr<Method<T>> make_bicgstab(const System<T>& system);
template <Value T>
std::unique_ptr<Method<T>> make_lsqr(const System<T>& system);

/// Defines `make` for the class template `Class` and every value type.
#define SPARSA_DEFINE_METHOD(make, Class)                                                         \
  template <Value T>                                                                              \
  std::unique_ptr<Method<T>> make(const System<T>& system) {                                      \
    return std::make_unique<Class<T>>(system);                                                    \
  }                                                                                               \
  template std::unique_ptr<Method<float>> make(const System<float>&);                             \
  template std::unique_ptr<Method<double>> make(const System<double>&);                           \
  template std::unique_ptr<Method<std::complex<float>>> make(const System<std::complex<float>>&); \
  template std::unique_ptr<Method<std::complex<double>>> make(const System<std::complex<double>>&);

}  // namespace sparsa::solvers
