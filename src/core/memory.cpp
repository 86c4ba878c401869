// Every buffer is allocated here, so that limits, statistics and errors are alike on all devices.

#include "core/memory.hpp"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>

#include <sparsa/buffer.hpp>
#include <sparsa/error.hpp>
#include <sparsa/parts.hpp>

#include "core/describe.hpp"
#include "core/transfer.hpp"
#include "cpu/block_pool.hpp"
#include "cpu/bytes.hpp"
#include "cpu/system_memory.hpp"
#include "gpu/runtime/runtime.hpp"
#include "gpu/runtime/unpooled.hpp"

namespace sparsa {
namespace {

struct Ledger {
  std::atomic<std::size_t> in_use = 0;
  std::atomic<std::size_t> peak = 0;
  std::atomic<std::size_t> allocations = 0;
  std::atomic<std::size_t> limit = SIZE_MAX;
};

// The ledgers are never destroyed, because a static matrix may be freed after them.
Ledger& ledger(Device device) {
  if (!device.is_gpu()) {
    static Ledger host;
    return host;
  }
  static auto* const gpus = new Ledger[gpu_count()];
  return gpus[device.id()];
}

[[noreturn]] void throw_out_of_memory(Device device, double bytes) {
  throw OutOfMemory(fmt::format("out of memory on {}: {} asked for, {} free", device.name(),
                                describe_bytes(bytes),
                                describe_bytes(static_cast<double>(device.available_memory()))));
}

void* allocate_with(void* (*allocate_on_gpu)(Device, std::size_t), Device device,
                    std::int64_t count, std::size_t element_bytes) {
  using detail::allocations_until_failure;
  if (count < 0) throw InvalidArgument(fmt::format("a buffer cannot have {} elements", count));
  if (count == 0) return nullptr;
  const double asked = static_cast<double>(count) * static_cast<double>(element_bytes);
  if (asked > 0x1p60) throw_out_of_memory(device, asked);

  const std::size_t bytes = count * element_bytes;
  Ledger& account = ledger(device);
  void* data = nullptr;
  const bool is_to_fail =
      allocations_until_failure > 0 && allocations_until_failure.fetch_sub(1) == 1;
  if (!is_to_fail && account.in_use + bytes <= account.limit) {
    data = device.is_gpu() ? allocate_on_gpu(device, bytes) : cpu::allocate(bytes);
  }
  if (data == nullptr) throw_out_of_memory(device, asked);

  ++account.allocations;
  const std::size_t in_use = account.in_use += bytes;
  std::size_t peak = account.peak;
  while (peak < in_use && !account.peak.compare_exchange_weak(peak, in_use)) {
  }
  return data;
}

void deallocate_with(void (*deallocate_on_gpu)(Device, void*), Device device, void* data,
                     std::size_t bytes) noexcept {
  if (data == nullptr) return;
  ledger(device).in_use -= bytes;
  if (device.is_gpu()) {
    deallocate_on_gpu(device, data);
  } else {
    cpu::deallocate(data, bytes);
  }
}

}  // namespace

std::atomic<std::int64_t> detail::allocations_until_failure = 0;

void* detail::allocate(Device device, std::int64_t count, std::size_t element_bytes) {
  return allocate_with(gpu::allocate, device, count, element_bytes);
}

void detail::deallocate(Device device, void* data, std::size_t bytes) noexcept {
  deallocate_with(gpu::deallocate, device, data, bytes);
}

std::shared_ptr<std::byte> part_steps::exportable_bytes(std::int64_t count, Device device) {
  return {static_cast<std::byte*>(allocate_with(gpu::allocate_unpooled, device, count, 1)),
          [=](void* data) { deallocate_with(gpu::deallocate_unpooled, device, data, count); }};
}

void detail::copy_bytes(const void* from, Device from_device, void* to, Device to_device,
                        std::size_t bytes) {
  if (bytes == 0) return;
  if (from_device.is_gpu() || to_device.is_gpu()) {
    transfer(from, from_device, to, to_device, bytes);
  } else {
    cpu::copy_bytes(from, to, bytes);
  }
}

void detail::zero_bytes(void* data, Device device, std::size_t bytes) {
  if (bytes == 0) return;
  if (device.is_gpu()) {
    gpu::zero(device, data, bytes);
  } else {
    cpu::zero_bytes(data, bytes);
  }
}

std::size_t Device::total_memory() const {
  return is_gpu() ? gpu::properties(id_).total_memory : cpu::system_memory().total;
}

std::size_t Device::available_memory() const {
  const Ledger& account = ledger(*this);
  const std::size_t limit = account.limit;
  const std::size_t allowed = limit - std::min<std::size_t>(limit, account.in_use);
  return std::min(allowed, is_gpu() ? gpu::available_memory(id_) : cpu::available_memory());
}

MemoryUsage Device::memory_usage() const {
  const Ledger& account = ledger(*this);
  return {account.in_use, account.peak, account.allocations};
}

void Device::reset_peak_memory() const { ledger(*this).peak = ledger(*this).in_use.load(); }

void Device::set_memory_limit(std::size_t bytes) const { ledger(*this).limit = bytes; }

void Device::release_memory() const {
  if (is_gpu()) {
    gpu::release_memory(*this);
  } else {
    cpu::release_memory();
  }
}

}  // namespace sparsa
