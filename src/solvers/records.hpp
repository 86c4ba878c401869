// The inner products of recent iterations: on the device, where steps write and read them, and on
// the host once they have been fetched.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include <sparsa/buffer.hpp>
#include <sparsa/vector_steps.hpp>

namespace sparsa::solvers {

using vector_steps::Coefficient;
using vector_steps::Scalar;
using vector_steps::Step;

inline bool is_finite(Scalar z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// A row of scalars for each iteration. Later iterations take the rows of the earliest.
class Records {
 public:
  Records(std::int64_t rows, std::int64_t width, Device device)
      : rows_(rows),
        width_(width),
        on_device_(Buffer<Scalar>::zeros(rows * width, device)),
        on_host_(rows * width) {}

  std::int64_t rows() const { return rows_; }

  Scalar* on_device(std::int64_t iteration) { return on_device_.data() + start(iteration); }
  const Scalar* on_host(std::int64_t iteration) const { return on_host_.data() + start(iteration); }

  /// Waits for the iterations [first, first + count).
  void fetch(std::int64_t first, std::int64_t count) {
    if (first % rows_ + count > rows_) return fetch(0, rows_);
    copy(on_device(first), on_device_.device(), on_host_.data() + start(first), Device::cpu(),
         count * width_);
  }

 private:
  std::int64_t start(std::int64_t iteration) const { return iteration % rows_ * width_; }

  std::int64_t rows_;
  std::int64_t width_;
  Buffer<Scalar> on_device_;
  std::vector<Scalar> on_host_;
};

}  // namespace sparsa::solvers
