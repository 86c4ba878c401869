// The choice of back end. Each back end has a tag, which its functions take first, so that
// `spgemm(backend, a, b)` finds `cpu::spgemm` or `gpu::spgemm`.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>

#include <sparsa/complex.hpp>
#include <sparsa/device.hpp>

#include "gpu/runtime/runtime.hpp"

namespace sparsa {

inline constexpr bool has_gpu_backend = SPARSA_HAS_GPU;

namespace cpu {
struct Backend {
  /// A caller's host arrays promise no more than `std::complex` does.
  template <class R>
  using Complex = sparsa::Complex<R, alignof(R)>;

  Device device;
};
}  // namespace cpu

namespace gpu {
/// Whoever holds one runs with that GPU current.
struct Backend {
  template <class R>
  using Complex = sparsa::Complex<R>;

  Device device;
};
}  // namespace gpu

/// Calls `work(backend)` for the back end of `device`.
template <class Work>
decltype(auto) dispatch(Device device, Work work) {
  if constexpr (has_gpu_backend) {
    if (device.is_gpu()) {
      const gpu::CurrentDevice current(device.id());
      return work(gpu::Backend{device});
    }
  }
  return work(cpu::Backend{});
}

}  // namespace sparsa
