#include <vector>

#include "gpu/runtime/runtime.hpp"
#include "gpu/runtime/vendor.hpp"

namespace sparsa::gpu {
namespace {

Census take_census() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (!failed(status) && count > 0) return {count, ""};
  if (status == cudaErrorInsufficientDriver) {
    return {0, "the NVIDIA driver is missing, or too old for CUDA " +
                   std::to_string(CUDART_VERSION / 1000)};
  }
  return {0, cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status)};
}

Properties query_properties(int id) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, id), "report its properties");
  return {device.name, device.totalGlobalMem, device.multiProcessorCount,
          static_cast<int>(device.sharedMemPerBlockOptin)};
}

}  // namespace

const Census& census() {
  static const Census result = take_census();
  return result;
}

const Properties& properties(int id) {
  static const std::vector<Properties> all = [] {
    std::vector<Properties> list(census().count);
    for (int i = 0; i < census().count; ++i) list[i] = query_properties(i);
    return list;
  }();
  return all[id];
}

int current_id() {
  int id = 0;
  check(cudaGetDevice(&id), "report the current device");
  return id;
}

CurrentDevice::CurrentDevice(int id) : previous_(current_id()), id_(id) {
  if (id_ != previous_) check(cudaSetDevice(id_), "become the current device");
}

CurrentDevice::~CurrentDevice() {
  if (id_ != previous_) failed(cudaSetDevice(previous_));
}

}  // namespace sparsa::gpu
