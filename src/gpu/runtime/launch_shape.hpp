// The size of a launch. Grids and blocks have one dimension.
#pragma once

#include <cstddef>
#include <cstdint>

#include <sparsa/device.hpp>

namespace sparsa::gpu {

struct LaunchShape {
  std::int64_t blocks;
  int threads;
  std::size_t shared_bytes = 0;  ///< What `dynamic_shared_memory()` points at.
};

void launch_untyped(Device device, const void* kernel, LaunchShape shape, void** arguments);

}  // namespace sparsa::gpu
