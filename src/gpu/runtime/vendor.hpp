// The vendor's host API, for the files of this folder. They use CUDA's names for both vendors.
#pragma once

#ifdef SPARSA_HIP
#include "gpu/runtime/hip_names.hpp"
#else
#include <cuda_runtime.h>
#endif

#include <string>

#include <sparsa/device.hpp>
#include <sparsa/error.hpp>

namespace sparsa::gpu {

inline cudaStream_t stream_of(Device device) { return static_cast<cudaStream_t>(device.stream()); }

/// Whether a call failed. The runtime's record of the failure is cleared, or the caller's own next
/// check would report it again.
inline bool failed(cudaError_t status) {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status != cudaSuccess;
}

inline void check(cudaError_t status, const char* action) {
  if (failed(status)) {
    throw DeviceError(std::string("the GPU failed to ") + action + ": " +
                      cudaGetErrorString(status));
  }
}

}  // namespace sparsa::gpu
