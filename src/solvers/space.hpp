// Where a solver's vectors are, and how they are measured.
#pragma once

#include <cmath>
#include <limits>

#include <sparsa/linear_operator.hpp>

#include "solvers/records.hpp"

namespace sparsa::solvers {

template <Value T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

template <Value T>
class Space : public vector_steps::Engine<T> {
 public:
  Space(Device device, const SumOverParts& sum)
      : vector_steps::Engine<T>(device, sum), square_(1, 1, device) {}

  /// Scales x to a norm of 1, unless that is impossible, and returns the norm that it had, however
  /// large or small. Waits for the device.
  double normalize(VectorView<T> x) {
    constexpr int range = std::numeric_limits<Real<T>>::max_exponent;
    const double safe = std::ldexp(1, range * 3 / 8);
    double length = length_after(Step<T>(), x);
    double boost = 1;
    if (length > safe || length < 1 / safe) {
      boost = std::ldexp(1, (length > safe ? -range : range) * 5 / 8);
      length = length_after(Step<T>().set(x, {{boost, x}}), x);
    }
    this->run(Step<T>().set(x, {{1 / length, x}}));
    return length / boost;
  }

 private:
  double length_after(Step<T> step, VectorView<const T> x) {
    this->run(step.dot(x, x), square_.on_device(0));
    square_.fetch(0, 1);
    return std::sqrt(square_.on_host(0)->real());
  }

  Records square_;
};

}  // namespace sparsa::solvers
