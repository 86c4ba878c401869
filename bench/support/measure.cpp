#include "support/measure.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <vector>

#include <sparsa/buffer.hpp>

namespace sparsa::bench {

double median_time(Device device, const std::function<void()>& work, int batch,
                   double enough_time) {
  constexpr std::size_t fewest_samples = 3;
  constexpr std::size_t most_samples = 101;
  work();
  device.synchronize();
  std::vector<double> samples;
  for (double total = 0;
       samples.size() < fewest_samples || (total < enough_time && samples.size() < most_samples);) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < batch; ++call) work();
    device.synchronize();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    total += time.count();
    samples.push_back(time.count() / batch);
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

std::size_t peak_memory(Device device, const std::function<void()>& work) {
  device.reset_peak_memory();
  const std::size_t before = device.memory_usage().in_use;
  work();
  return device.memory_usage().peak - before;
}

double floor_time(Device device, double bytes) {
  static std::map<int, double> time_per_byte;
  if (!time_per_byte.contains(device.id())) {
    constexpr std::int64_t size = std::int64_t{1} << 30;
    const auto from = Buffer<char>::zeros(size, device);
    Buffer<char> to(size, device);
    const double time =
        median_time(device, [&] { copy(from.data(), device, to.data(), device, size); });
    time_per_byte[device.id()] = time / (2 * size);
  }
  return bytes * time_per_byte[device.id()];
}

}  // namespace sparsa::bench
