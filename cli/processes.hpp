// The processes that run a command together. For `sparsa` that is one; `sparsa-mpi` overrides this.
#pragma once

#include <functional>

#include <sparsa/device.hpp>

namespace sparsa::cli {

class Processes {
 public:
  virtual ~Processes() = default;

  static const Processes& only_this() {
    static const Processes one;
    return one;
  }

  virtual bool is_distributed() const { return false; }
  virtual int count() const { return 1; }
  /// Whether this is the one that prints.
  virtual bool speaks() const { return true; }
  /// This process's GPU, or the CPU unless each has one.
  virtual Device best_device() const { return Device::best(); }
  /// Waits for all, and gives each the largest of their numbers.
  virtual double largest(double own) const { return own; }
  /// What `work` throws in one process is thrown in all.
  virtual void together(const std::function<void()>& work) const { work(); }
};

}  // namespace sparsa::cli
