// A GPU reaches only pinned host memory, so the vendors' runtimes pass other memory through a
// pinned buffer, on one thread, at a fraction of the link's speed. Here all threads fill or empty
// one dock while the link serves another. Only the calling thread speaks to the GPU.

#include "core/transfer.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/arithmetic.hpp"
#include "cpu/bytes.hpp"
#include "gpu/runtime/docks.hpp"
#include "gpu/runtime/runtime.hpp"

namespace sparsa::detail {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t dock_bytes = 16 * mebibyte;
constexpr std::size_t fewest_docked_bytes = 8 * mebibyte;

/// A copy, cut into pieces that are small enough for the first and last to count for little.
class Cargo {
 public:
  Cargo(const void* from, void* to, std::size_t bytes)
      : from_(static_cast<const std::byte*>(from)),
        to_(static_cast<std::byte*>(to)),
        bytes_(bytes),
        piece_bytes_(std::min(round_up(bytes / 8, 2 * mebibyte), dock_bytes)) {}

  std::size_t pieces() const { return ceil_div(bytes_, piece_bytes_); }
  const void* from(std::size_t piece) const { return from_ + piece * piece_bytes_; }
  void* to(std::size_t piece) const { return to_ + piece * piece_bytes_; }
  std::size_t bytes(std::size_t piece) const {
    return std::min(piece_bytes_, bytes_ - piece * piece_bytes_);
  }

 private:
  const std::byte* from_;
  std::byte* to_;
  std::size_t bytes_;
  std::size_t piece_bytes_;
};

/// The two docks of one GPU, which serve one copy at a time.
class Harbour {
 public:
  /// False, with nothing done, if the docks cannot be had.
  bool ship(const Cargo& cargo, Device gpu, bool to_gpu) {
    // The docks' streams know nothing of the work that allocates or fills the GPU's side.
    gpu::synchronize(gpu);
    const std::lock_guard lock(mutex_);
    for (gpu::Dock& dock : docks_) {
      if (dock.memory == nullptr) dock = gpu::open_dock(gpu.id(), dock_bytes);
      if (dock.memory == nullptr) return false;
    }
    to_gpu ? upload(cargo) : download(cargo);
    return true;
  }

 private:
  void upload(const Cargo& cargo) const {
    for (std::size_t piece = 0; piece < cargo.pieces(); ++piece) {
      const auto [memory, stream] = docks_[piece % 2];
      gpu::synchronize(stream);
      cpu::copy_bytes(cargo.from(piece), memory, cargo.bytes(piece));
      gpu::copy(memory, stream, cargo.to(piece), stream, cargo.bytes(piece));
    }
    for (const gpu::Dock& dock : docks_) gpu::synchronize(dock.device);
  }

  void download(const Cargo& cargo) const {
    const auto order = [&](std::size_t piece) {
      const auto [memory, stream] = docks_[piece % 2];
      gpu::copy(cargo.from(piece), stream, memory, stream, cargo.bytes(piece));
    };
    order(0);
    for (std::size_t piece = 0; piece < cargo.pieces(); ++piece) {
      if (piece + 1 < cargo.pieces()) order(piece + 1);
      const auto [memory, stream] = docks_[piece % 2];
      gpu::synchronize(stream);
      cpu::copy_bytes(memory, cargo.to(piece), cargo.bytes(piece));
    }
  }

  std::mutex mutex_;
  std::array<gpu::Dock, 2> docks_;
};

// Never destroyed, because a static matrix may be copied after it.
Harbour& harbour_of(Device gpu) {
  static auto* const harbours = new Harbour[gpu_count()];
  return harbours[gpu.id()];
}

}  // namespace

void transfer(const void* from, Device from_device, void* to, Device to_device, std::size_t bytes) {
  const bool to_gpu = to_device.is_gpu();
  const Device gpu = to_gpu ? to_device : from_device;
  const bool wants_docks = from_device.is_gpu() != to_gpu && bytes >= fewest_docked_bytes &&
                           gpu::is_pageable(gpu, to_gpu ? from : to);
  if (wants_docks && harbour_of(gpu).ship({from, to, bytes}, gpu, to_gpu)) return;
  gpu::copy(from, from_device, to, to_device, bytes);
}

}  // namespace sparsa::detail
