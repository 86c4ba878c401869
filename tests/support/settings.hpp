// Settings of the library that a test changes, and that go back when it ends.
#pragma once

#include <cstddef>

#include <sparsa/device.hpp>

namespace sparsa::test {

/// Leaves `bytes` for new buffers on a device.
class MemoryAllowance {
 public:
  MemoryAllowance(Device device, std::size_t bytes) : device_(device) {
    device.set_memory_limit(device.memory_usage().in_use + bytes);
  }
  MemoryAllowance(const MemoryAllowance&) = delete;
  MemoryAllowance& operator=(const MemoryAllowance&) = delete;
  ~MemoryAllowance() { device_.set_memory_limit(); }

 private:
  Device device_;
};

class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_cpu_threads(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { set_cpu_threads(before_); }

 private:
  int before_ = cpu_threads();
};

}  // namespace sparsa::test
