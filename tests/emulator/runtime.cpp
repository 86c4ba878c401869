// Stands in for the host side of src/gpu/runtime. There is one GPU, its memory is the heap's, and
// all work is done by the time that the call which queues it returns.

#include "gpu/runtime/runtime.hpp"

#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <string>

#include <sparsa/error.hpp>

#include "gpu/runtime/docks.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/runtime/unpooled.hpp"

namespace sparsa::gpu {
namespace {

constexpr std::size_t total_bytes = std::size_t{4} << 30U;
constexpr int multiprocessors = 4;
constexpr int cache_bytes = 16 << 10;
constexpr std::align_val_t alignment{256};

struct Memory {
  std::mutex mutex;
  std::map<const std::byte*, std::size_t, std::greater<>> sizes;
  std::size_t in_use = 0;
};

// Never destroyed, because a static matrix may be freed after it.
Memory& memory() {
  static auto* const only = new Memory;
  return *only;
}

void require_on_gpu(Device device, const void* data) {
  if (device.is_gpu() && !can_reach(device, data)) {
    throw DeviceError("the emulated GPU was given an address outside its memory");
  }
}

void require_at_most(std::size_t asked, std::size_t limit, const char* what) {
  if (asked > limit) {
    throw DeviceError("the GPU failed to start a kernel with " + std::to_string(asked) + what +
                      ": the limit is " + std::to_string(limit));
  }
}

}  // namespace

const Census& census() {
  static const Census one{1, ""};
  return one;
}

const Properties& properties(int) {
  static const Properties only{
      "emulated GPU with " + std::to_string(emulator::hardware().lanes) + " lanes", total_bytes,
      multiprocessors, emulator::hardware().shared_bytes, cache_bytes};
  return only;
}

int current_id() { return 0; }

CurrentDevice::CurrentDevice(int id) : previous_(id), id_(id) {}
CurrentDevice::~CurrentDevice() = default;

void* allocate(Device, std::size_t bytes) {
  const std::lock_guard lock(memory().mutex);
  if (bytes > total_bytes - memory().in_use) return nullptr;
  auto* const data = static_cast<std::byte*>(operator new(bytes, alignment));
  emulator::fill_with_garbage(data, bytes);
  memory().sizes[data] = bytes;
  memory().in_use += bytes;
  return data;
}

void deallocate(Device, void* data) noexcept {
  const std::lock_guard lock(memory().mutex);
  memory().in_use -= memory().sizes.extract(static_cast<std::byte*>(data)).mapped();
  operator delete(data, alignment);
}

void* allocate_unpooled(Device device, std::size_t bytes) { return allocate(device, bytes); }

void deallocate_unpooled(Device device, void* data) noexcept { deallocate(device, data); }

void release_memory(Device) {}

std::size_t available_memory(int) {
  const std::lock_guard lock(memory().mutex);
  return total_bytes - memory().in_use;
}

bool can_reach(Device, const void* data) {
  const std::lock_guard lock(memory().mutex);
  const auto* const address = static_cast<const std::byte*>(data);
  const auto below = memory().sizes.lower_bound(address);
  return below != memory().sizes.end() && address < below->first + below->second;
}

void copy(const void* from, Device from_device, void* to, Device to_device, std::size_t bytes) {
  require_on_gpu(from_device, from);
  require_on_gpu(to_device, to);
  std::memcpy(to, from, bytes);
}

Dock open_dock(int id, std::size_t bytes) {
  return {allocate(Device::gpu(id), bytes), Device::gpu(id)};
}

bool is_pageable(Device, const void*) { return true; }

void zero(Device device, void* data, std::size_t bytes) {
  require_on_gpu(device, data);
  std::memset(data, 0, bytes);
}

void synchronize(Device) {}

bool runs_in_turn_with(Device device, Device other) { return device.stream() == other.stream(); }

void* mailbox() {
  alignas(16) thread_local std::byte box[mailbox_bytes];
  return box;
}

Fork::Fork(Device device) : trunk_(device) {}
Fork::~Fork() = default;

Device Fork::branch() {
  ++branches_;
  return trunk_;
}

void launch_emulated(LaunchShape shape, emulator::Kernel kernel) {
  if (shape.blocks == 0) return;
  const std::size_t shared_limit = emulator::hardware().shared_bytes;
  if (shape.threads < 1) throw DeviceError("the GPU failed to start a kernel with no threads");
  require_at_most(shape.blocks, INT32_MAX, " blocks");
  require_at_most(shape.threads, emulator::most_threads, " threads a block");
  require_at_most(shape.shared_bytes, shared_limit, " bytes of shared memory");

  static std::mutex one_grid_at_a_time;
  const std::lock_guard lock(one_grid_at_a_time);
  emulator::prepare_shared_memory(shape.shared_bytes);
  emulator::run_grid(shape, kernel);
  if (shape.shared_bytes > 0) {
    require_at_most(shape.shared_bytes + emulator::static_shared_bytes_written(), shared_limit,
                    " bytes of static and dynamic shared memory");
  }
}

}  // namespace sparsa::gpu
