// GPU memory comes from a pool of sparsa's own on each device, so that the settings and contents of
// the caller's default pool stay untouched.

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/runtime/docks.hpp"
#include "gpu/runtime/runtime.hpp"
#include "gpu/runtime/unpooled.hpp"
#include "gpu/runtime/vendor.hpp"

namespace sparsa::gpu {
namespace {

cudaMemPool_t create_pool(int id) {
  cudaMemPoolProps settings{};
  settings.allocType = cudaMemAllocationTypePinned;
  settings.location.type = cudaMemLocationTypeDevice;
  settings.location.id = id;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &settings), "create a memory pool");
  std::uint64_t keep_everything = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything),
        "set up its memory pool");
  return pool;
}

cudaMemPool_t pool_of(int id) {
  static std::mutex mutex;
  static std::vector<cudaMemPool_t> pools(census().count);
  const std::lock_guard lock(mutex);
  if (pools[id] == nullptr) pools[id] = create_pool(id);
  return pools[id];
}

std::size_t pool_bytes(int id, cudaMemPoolAttr which) {
  std::uint64_t bytes = 0;
  check(cudaMemPoolGetAttribute(pool_of(id), which, &bytes), "report its memory");
  return bytes;
}

template <class Allocate>
void* allocate_with(Device device, std::size_t bytes, Allocate allocate) {
  if (bytes > properties(device.id()).total_memory) return nullptr;
  const CurrentDevice current(device.id());
  void* data = nullptr;
  const auto attempt = [&] {
    const cudaError_t status = allocate(&data);
    if (status != cudaErrorMemoryAllocation) check(status, "allocate memory");
    return !failed(status);
  };
  if (attempt()) return data;
  release_memory(device);  // The pool may hold enough, in pieces.
  return attempt() ? data : nullptr;
}

template <class Free>
void deallocate_with(Device device, Free free) noexcept {
  try {
    const CurrentDevice current(device.id());
    check(free(), "free memory");
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
    // The runtime has shut down or the device is lost, and the memory has gone with it.
  }
}

}  // namespace

void* allocate(Device device, std::size_t bytes) {
  return allocate_with(device, bytes, [&](void** data) {
    return cudaMallocFromPoolAsync(data, bytes, pool_of(device.id()), stream_of(device));
  });
}

void deallocate(Device device, void* data) noexcept {
  deallocate_with(device, [&] { return cudaFreeAsync(data, stream_of(device)); });
}

void* allocate_unpooled(Device device, std::size_t bytes) {
  return allocate_with(device, bytes, [&](void** data) { return cudaMalloc(data, bytes); });
}

void deallocate_unpooled(Device device, void* data) noexcept {
  deallocate_with(device, [&] { return cudaFree(data); });
}

void release_memory(Device device) {
  synchronize(device);
  check(cudaMemPoolTrimTo(pool_of(device.id()), 0), "release pooled memory");
}

std::size_t available_memory(int id) {
  const CurrentDevice current(id);
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "report its memory");
  return free + pool_bytes(id, cudaMemPoolAttrReservedMemCurrent) -
         pool_bytes(id, cudaMemPoolAttrUsedMemCurrent);
}

bool can_reach(Device device, const void* data) {
  const CurrentDevice current(device.id());
  cudaPointerAttributes where{};
  return !failed(cudaPointerGetAttributes(&where, data)) && where.devicePointer != nullptr;
}

void copy(const void* from, Device from_device, void* to, Device to_device, std::size_t bytes) {
  // The copy is queued behind the work that makes its source. The host then waits for it, unless
  // the target is on that very stream.
  const Device worker = from_device.is_gpu() ? from_device : to_device;
  const bool one_stream = from_device == to_device && from_device.stream() == to_device.stream();
  const bool two_gpu_streams = from_device.is_gpu() && to_device.is_gpu() && !one_stream;
  if (two_gpu_streams) synchronize(to_device);  // The target may have just been allocated there.

  const CurrentDevice current(worker.id());
  check(two_gpu_streams && from_device != to_device
            ? cudaMemcpyPeerAsync(to, to_device.id(), from, from_device.id(), bytes,
                                  stream_of(worker))
            : cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_of(worker)),
        "copy memory");
  if (!one_stream) synchronize(worker);
}

Dock open_dock(int id, std::size_t bytes) {
  const CurrentDevice current(id);
  void* memory = nullptr;
  if (failed(cudaHostAlloc(&memory, bytes, cudaHostAllocPortable))) return {};
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return {memory, Device::gpu(id, stream)};
}

bool is_pageable(Device device, const void* data) {
  const CurrentDevice current(device.id());
#ifdef SPARSA_HIP
  unsigned flags = 0;
  return failed(hipHostGetFlags(&flags, const_cast<void*>(data)));
#else
  cudaPointerAttributes where{};
  check(cudaPointerGetAttributes(&where, data), "look up an address");
  return where.type == cudaMemoryTypeUnregistered;
#endif
}

void* mailbox() {
  const auto create = [] {
    void* box = nullptr;
    check(cudaHostAlloc(&box, mailbox_bytes, cudaHostAllocPortable | cudaHostAllocMapped),
          "allocate host memory");
    return box;
  };
  const auto destroy = [](void* box) { failed(cudaFreeHost(box)); };
  thread_local const std::unique_ptr<void, decltype(destroy)> box(create(), destroy);
  return box.get();
}

void zero(Device device, void* data, std::size_t bytes) {
  const CurrentDevice current(device.id());
  check(cudaMemsetAsync(data, 0, bytes, stream_of(device)), "clear memory");
}

}  // namespace sparsa::gpu
