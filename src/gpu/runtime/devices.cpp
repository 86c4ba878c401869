#include <algorithm>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "gpu/runtime/runtime.hpp"
#include "gpu/runtime/vendor.hpp"

namespace sparsa::gpu {
namespace {

// SPARSA_GPU_ARCHITECTURES lists what the kernels were compiled for.
#ifdef SPARSA_HIP

constexpr const char* vendor_name = "AMD";

std::string why_no_driver() { return "the amdgpu driver is missing, or too old"; }
std::size_t most_shared_bytes(const cudaDeviceProp& device) { return device.sharedMemPerBlock; }

/// Such as "gfx90a", without the features that follow it.
std::string architecture(const cudaDeviceProp& device) {
  const std::string name = device.gcnArchName;
  return name.substr(0, name.find(':'));
}

bool has_code_for(const cudaDeviceProp& device) {
  std::istringstream list(SPARSA_GPU_ARCHITECTURES);
  const std::istream_iterator<std::string> end;
  return std::find(std::istream_iterator<std::string>(list), end, architecture(device)) != end;
}

#else

constexpr const char* vendor_name = "NVIDIA";

std::string why_no_driver() {
  return "the NVIDIA driver is missing, or too old for CUDA " +
         std::to_string(CUDART_VERSION / 1000);
}

std::size_t most_shared_bytes(const cudaDeviceProp& device) {
  return device.sharedMemPerBlockOptin;
}

std::string architecture(const cudaDeviceProp& device) {
  return std::to_string(device.major * 10 + device.minor);
}

/// The list starts with the oldest architecture, whose PTX serves all later ones.
bool has_code_for(const cudaDeviceProp& device) {
  return std::stoi(architecture(device)) >= std::stoi(SPARSA_GPU_ARCHITECTURES);
}

#endif

struct Inventory {
  Census census;
  std::vector<Properties> properties;
};

/// GPUs keep the vendor's numbers, so the list ends before the first that cannot run the kernels.
/// Nothing here creates a context, which would take memory on GPUs that the caller never uses.
Inventory take_inventory() {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (failed(status)) count = 0;

  std::vector<Properties> usable;
  for (int id = 0; id < count; ++id) {
    cudaDeviceProp device{};
    status = cudaGetDeviceProperties(&device, id);
    if (failed(status)) break;
    if (!has_code_for(device)) {
      if (id > 0) break;
      return {{0, std::string(device.name) + " has architecture " + architecture(device) +
                      ", and sparsa was built for " SPARSA_GPU_ARCHITECTURES},
              {}};
    }
    usable.push_back({device.name, device.totalGlobalMem, device.multiProcessorCount,
                      static_cast<int>(most_shared_bytes(device)), device.l2CacheSize});
  }

  if (!usable.empty()) return {{static_cast<int>(usable.size()), ""}, usable};
  if (status == cudaErrorInsufficientDriver) return {{0, why_no_driver()}, {}};
  if (status != cudaSuccess && status != cudaErrorNoDevice) {
    return {{0, cudaGetErrorString(status)}, {}};
  }
  return {{0, std::string("no ") + vendor_name + " GPU was found"}, {}};
}

// Never destroyed, because a static matrix may be used after it.
const Inventory& inventory() {
  static const auto* const result = new Inventory(take_inventory());
  return *result;
}

}  // namespace

const Census& census() { return inventory().census; }

const Properties& properties(int id) { return inventory().properties[id]; }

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
