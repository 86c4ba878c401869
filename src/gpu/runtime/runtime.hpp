// The host side of the GPU runtime: devices, memory and streams, without a vendor's header.
// Failures throw DeviceError. Each call leaves the caller's current GPU as it was.
#pragma once

#include <cstddef>
#include <string>

#include <sparsa/device.hpp>

namespace sparsa::gpu {

struct Census {
  int count = 0;
  std::string why_none;
};

/// The GPUs that this process can use. Never throws for lack of a driver.
const Census& census();

struct Properties {
  std::string model;
  std::size_t total_memory = 0;
  int multiprocessors = 0;
  int shared_bytes_per_block = 0;  ///< The most that one block can have.
  int cache_bytes = 0;             ///< Of the L2 cache.
};

const Properties& properties(int id);

int current_id();

/// Makes a GPU current for one scope.
class CurrentDevice {
 public:
  explicit CurrentDevice(int id);
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  int previous_;
  int id_;
};

/// Pooled and ordered on the device's stream. Null if the memory is not there.
void* allocate(Device device, std::size_t bytes);
void deallocate(Device device, void* data) noexcept;
void release_memory(Device device);
std::size_t available_memory(int id);

/// Whether kernels on `device` can address `data`.
bool can_reach(Device device, const void* data);

/// As `sparsa::copy`, where at least one side is a GPU.
void copy(const void* from, Device from_device, void* to, Device to_device, std::size_t bytes);
void zero(Device device, void* data, std::size_t bytes);

void synchronize(Device device);

/// Whether kernels that are queued on `device` now will run one at a time with all those that are
/// queued on `other`, by any thread. That is not so for a graph, which is replayed anywhere.
bool runs_in_turn_with(Device device, Device other);

/// Host memory of the calling thread's own that kernels on any GPU can write. Polling it brings a
/// few numbers back in half the time that a copy and a wait for the stream take.
void* mailbox();
inline constexpr std::size_t mailbox_bytes = 4096;

/// Runs independent kernels side by side, so that one's tail overlaps the next. All of them follow
/// the work already on the device's stream, and later work there follows them.
class Fork {
 public:
  /// The device must be current.
  explicit Fork(Device device);
  ~Fork();
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;

  /// The place for the next kernel. Allocate nothing there.
  Device branch();

 private:
  Device trunk_;
  int branches_ = 0;
};

}  // namespace sparsa::gpu
