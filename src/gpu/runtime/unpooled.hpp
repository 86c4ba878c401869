// GPU memory that does not come from the pool.
#pragma once

#include <cstddef>

#include <sparsa/device.hpp>

namespace sparsa::gpu {

/// Null if the memory is not there.
void* allocate_unpooled(Device device, std::size_t bytes);
/// Waits for the work that may use it.
void deallocate_unpooled(Device device, void* data) noexcept;

}  // namespace sparsa::gpu
