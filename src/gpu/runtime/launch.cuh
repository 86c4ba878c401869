// Starting kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/backend.hpp"
#include "gpu/runtime/intrinsics.cuh"
#include "gpu/runtime/launch_shape.hpp"

namespace sparsa::gpu {

/// Queues `kernel` on the backend's stream. A shape with no blocks does nothing.
template <class... Parameters>
void launch(Backend backend, void (*kernel)(Parameters...), LaunchShape shape,
            std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  launch_untyped(backend.device, reinterpret_cast<const void*>(kernel), shape, pointers);
}

}  // namespace sparsa::gpu
