// Stands in for src/gpu/runtime/launch.cuh.
#pragma once

#include <type_traits>

#include "core/backend.hpp"
#include "gpu/runtime/intrinsics.cuh"
#include "gpu/runtime/launch_shape.hpp"

namespace sparsa::gpu {

/// Checks the shape against the hardware's limits, and runs the grid to its end.
void launch_emulated(LaunchShape shape, emulator::Kernel kernel);

template <class... Parameters>
void launch(Backend, void (*kernel)(Parameters...), LaunchShape shape,
            std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...));
  auto thread = [&] { kernel(arguments...); };
  launch_emulated(shape, {[](void* call) { (*static_cast<decltype(thread)*>(call))(); }, &thread});
}

}  // namespace sparsa::gpu
