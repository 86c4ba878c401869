// Copies to, from and between GPUs.
#pragma once

#include <cstddef>

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// As `sparsa::copy`, where at least one side is a GPU.
void transfer(const void* from, Device from_device, void* to, Device to_device, std::size_t bytes);

}  // namespace sparsa::detail
