// What iterative methods are made of: passes over vectors that take their coefficients from the
// device and leave their inner products there, so that the host can queue many without waiting.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>

#include <sparsa/buffer.hpp>
#include <sparsa/complex.hpp>
#include <sparsa/dense_view.hpp>

namespace sparsa {

/// For vectors that are spread over several processes: replaces each number by its sum over all of
/// them. Every process makes the same calls, and must get the same bits.
using SumOverParts = std::function<void(std::span<double>)>;

namespace vector_steps {

/// Inner products are of this type for every value type. On a GPU, keep them in a Buffer.
using Scalar = std::complex<double>;

/// A constant times a quotient of scalars on the device, which are read when the step runs:
/// `-Coefficient().times(rho).over(sigma)`.
struct Coefficient {
  static constexpr int most_factors = 2;

  Coefficient(double number = 1) : constant(number) {}
  Coefficient(Scalar number) : constant(number) {}

  Coefficient times(const Scalar* scalar) const;
  Coefficient over(const Scalar* scalar) const;
  /// With the square root of the quotient's real part in place of the quotient.
  Coefficient root() const;

  friend Coefficient operator*(double number, Coefficient c) {
    c.constant *= number;
    return c;
  }
  friend Coefficient operator-(Coefficient c) { return -1 * c; }

  Complex<double> constant;
  const Scalar* numerators[most_factors] = {};
  const Scalar* denominators[most_factors] = {};
  bool is_root = false;
};

template <Value T>
struct Term {
  Coefficient coefficient;
  VectorView<const T> vector;
};

/// One pass over vectors of one size, which are each the same or apart. It makes its assignments in
/// order and then takes its inner products. If a condition fails or a coefficient is not finite,
/// as after a division by zero, it assigns nothing and its inner products are zero.
template <Value T>
class Step {
 public:
  static constexpr int most_conditions = 2;
  static constexpr int most_assignments = 3;
  static constexpr int most_terms = 3;
  static constexpr int most_products = 4;

  /// The condition that the real part of `value` is finite and above `floor`.
  Step& only_if(Coefficient value, double floor);
  /// y = the sum of the terms, among which y may be.
  Step& set(VectorView<T> y, std::initializer_list<Term<T>> terms);
  /// The sum of conj(x[i]) * y[i].
  Step& dot(VectorView<const T> x, VectorView<const T> y);

  /// The step as kernels see it. Not part of the API.
  struct Plain {
    struct Operand {
      const T* data;
      std::int64_t stride;
    };
    struct Assignment {
      T* data;
      std::int64_t stride;
      int term_count;
      Operand terms[most_terms];
    };

    /// Those of each assignment's terms, and then those of the conditions.
    static constexpr int first_condition = most_assignments * most_terms;
    Coefficient coefficients[first_condition + most_conditions];
    double floors[most_conditions];
    Assignment assignments[most_assignments];
    Operand products[most_products][2];
    int condition_count = 0;
    int assignment_count = 0;
    int product_count = 0;
    std::int64_t size = -1;
    Device device;
  };
  const Plain& plain() const { return plain_; }

 private:
  typename Plain::Operand admit(VectorView<const T> x);

  Plain plain_{};
};

/// Queues steps on one stream, each as one launch. It allocates only when it is made, and waits
/// only to pass inner products through a `sum`. Sums are in double precision and repeatable.
template <Value T>
class Engine {
 public:
  explicit Engine(Device device, SumOverParts sum = {});

  /// The step's inner products go to `results[0]` and on.
  void run(const Step<T>& step, Scalar* results = nullptr);

  /// results[j] = dot(column j of `basis`, x). Each column of a basis is contiguous.
  void project(DenseView<const T> basis, VectorView<const T> x, Scalar* results);

  /// y = alpha * basis * weights + beta * y, where y is no part of the basis and is not read if
  /// beta is zero. dot(y, y) then goes to `squared_norm`, unless that is null.
  void combine(double alpha, DenseView<const T> basis, const Scalar* weights, double beta,
               VectorView<T> y, Scalar* squared_norm = nullptr);

  /// Fills x with random real numbers in [-1, 1). Element i depends only on the seed, the `turn`
  /// and `first_row + i`, and so not on the device or on how the rows are spread.
  void draw(VectorView<T> x, std::uint64_t seed, std::uint64_t turn, std::int64_t first_row);

  Device device() const { return partial_sums_.device(); }

 private:
  void sum_over_parts(Scalar* results, std::int64_t count);

  Buffer<Complex<double>> partial_sums_;
  Buffer<unsigned> arrivals_;
  SumOverParts sum_;
};

}  // namespace vector_steps
}  // namespace sparsa
