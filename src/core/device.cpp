#include <sparsa/device.hpp>

#include <fmt/format.h>
#include <omp.h>

#include <sparsa/error.hpp>

#include "cpu/system.hpp"
#include "gpu/runtime/runtime.hpp"

namespace sparsa {

Device Device::gpu(int id, void* stream) {
  if (gpu_count() == 0) throw DeviceError("no GPU can be used: " + why_no_gpu());
  if (id < 0 || id >= gpu_count()) {
    throw DeviceError(
        fmt::format("there is no gpu:{}; the last one is gpu:{}", id, gpu_count() - 1));
  }
  return {id, stream};
}

Device Device::best() { return gpu_count() > 0 ? gpu(gpu::current_id()) : cpu(); }

std::string Device::name() const { return is_gpu() ? fmt::format("gpu:{}", id_) : "cpu"; }

std::string Device::model() const { return is_gpu() ? gpu::properties(id_).model : cpu::model(); }

void Device::synchronize() const {
  if (is_gpu()) gpu::synchronize(*this);
}

int gpu_count() { return gpu::census().count; }

std::string why_no_gpu() { return gpu::census().why_none; }

int cpu_threads() { return omp_get_max_threads(); }

void set_cpu_threads(int count) {
  if (count < 1) {
    throw InvalidArgument(fmt::format("the thread count must be at least 1, not {}", count));
  }
  omp_set_num_threads(count);
}

}  // namespace sparsa
