// Where data lives and where work runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <sparsa/types.hpp>

namespace sparsa {

/// The memory that sparsa's buffers take on one device, in bytes.
struct MemoryUsage {
  std::size_t in_use = 0;
  std::size_t peak = 0;         ///< The largest `in_use` since `reset_peak_memory()`.
  std::size_t allocations = 0;  ///< How many buffers have been allocated so far.
};

/// A place (the CPU or one GPU) and the stream on which work is queued there.
class Device {
 public:
  constexpr Device() = default;

  static constexpr Device cpu() { return {}; }

  /// `stream` is a `cudaStream_t` or `hipStream_t` that outlives everything placed on it; null is
  /// the default stream. Throws DeviceError, with the reason, if that GPU cannot be used.
  static Device gpu(int id = 0, void* stream = nullptr);

  /// The caller's current GPU, or the CPU where there is none.
  static Device best();

  SPARSA_HOST_DEVICE constexpr bool is_gpu() const { return id_ >= 0; }
  SPARSA_HOST_DEVICE constexpr int id() const { return id_; }
  SPARSA_HOST_DEVICE constexpr void* stream() const { return stream_; }

  /// Devices are equal when they are the same place, whatever their streams.
  friend constexpr bool operator==(Device a, Device b) { return a.id_ == b.id_; }

  /// "cpu" or "gpu:N".
  std::string name() const;
  /// The make of the processor, such as "NVIDIA H100 80GB HBM3".
  std::string model() const;

  /// Waits for the work queued on this device's stream.
  void synchronize() const;

  std::size_t total_memory() const;
  /// What new buffers can still take: free and pooled memory, within the limit if one is set.
  std::size_t available_memory() const;
  MemoryUsage memory_usage() const;
  void reset_peak_memory() const;
  /// Allocations that would take `in_use` past the limit throw OutOfMemory.
  void set_memory_limit(std::size_t bytes = SIZE_MAX) const;
  /// Hands pooled memory that no buffer uses back to the system.
  void release_memory() const;

 private:
  constexpr Device(int id, void* stream) : id_(id), stream_(stream) {}

  int id_ = -1;
  void* stream_ = nullptr;
};

int gpu_count();

/// Why `gpu_count()` is zero; empty if it is not.
std::string why_no_gpu();

/// The number of threads for CPU work that the calling thread starts (OpenMP's setting).
int cpu_threads();
void set_cpu_threads(int count);

}  // namespace sparsa
