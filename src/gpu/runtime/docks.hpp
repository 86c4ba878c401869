// Pinned host memory, which a GPU reads and writes at the full speed of its link.
#pragma once

#include <cstddef>

#include <sparsa/device.hpp>

namespace sparsa::gpu {

/// Pinned memory, which `copy` takes for the GPU's own, and a stream on which to fill and empty it.
struct Dock {
  void* memory = nullptr;
  Device device;
};

/// Lasts as long as the process. Without memory if the system will pin no more.
Dock open_dock(int id, std::size_t bytes);

/// Whether this is ordinary host memory, of which the runtime knows nothing.
bool is_pageable(Device device, const void* data);

}  // namespace sparsa::gpu
