// Times copies between ordinary host memory and a GPU, beside the link's speed from pinned memory
// and the runtime's own way with ordinary memory.

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>
#include <stdexcept>

#include <fmt/format.h>

#include <sparsa/buffer.hpp>

#include "support/measure.hpp"
#include "support/program.hpp"
#include "support/table.hpp"

namespace sparsa::bench {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

int run(int /*argc*/, char** /*argv*/) {
  constexpr std::int64_t mebibyte = 1 << 20;
  constexpr std::int64_t most = 1024 * mebibyte;
  const Device cpu = Device::cpu();
  const Device gpu = Device::gpu();
  auto there = Buffer<char>::zeros(most, gpu);
  auto ordinary = Buffer<char>::zeros(most, cpu);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, most));
  const std::unique_ptr<void, cudaError_t (*)(void*)> owner(pinned, cudaFreeHost);

  const Table table(
      fmt::format("GB/s between {} threads of {} and {}", cpu_threads(), cpu.model(), gpu.model()),
      {"direction", "MiB", "sparsa", "cudaMemcpy", "pinned"});
  for (const bool up : {true, false}) {
    for (std::int64_t bytes = 16 * mebibyte; bytes <= most; bytes *= 4) {
      const auto speed = [&](auto work) {
        return figure(static_cast<double>(bytes) / median_time(gpu, work) / 1e6);
      };
      const auto by_runtime = [&](void* host) {
        return speed([&] {
          check(cudaMemcpy(up ? there.data() : host, up ? host : there.data(), bytes,
                           cudaMemcpyDefault));
        });
      };
      const auto ours = [&] {
        up ? copy(ordinary.data(), cpu, there.data(), gpu, bytes)
           : copy(there.data(), gpu, ordinary.data(), cpu, bytes);
      };
      table.row({up ? "to the GPU" : "to the host", std::to_string(bytes / mebibyte), speed(ours),
                 by_runtime(ordinary.data()), by_runtime(pinned)});
    }
  }
  return 0;
}

}  // namespace
}  // namespace sparsa::bench

int main(int argc, char** argv) {
  return sparsa::bench::exit_status(sparsa::bench::run, argc, argv);
}
