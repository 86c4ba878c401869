#include "placement.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include <fmt/core.h>

#include <sparsa/error.hpp>

#include "status_line.hpp"

namespace sparsa::cli {
namespace {

constexpr double seconds_to_start_a_gpu = 0.3;
constexpr double bytes_a_second_to_a_gpu = 20e9;
constexpr double cores_that_a_gpu_is_worth = 200;

std::string describe_seconds(double seconds) {
  return seconds < 1 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

}  // namespace

std::optional<Device> named_device(const Settings& settings, const Processes& processes) {
  const std::string& name = settings.device;
  if (name == "auto") return std::nullopt;
  if (name == "cpu") return Device::cpu();
  if (name == "gpu") return Device::gpu(std::max(processes.best_device().id(), 0));
  return Device::gpu(std::stoi(name.substr(name.find(':') + 1)));
}

Placement::Placement(const Settings& settings, std::optional<int> repeat,
                     const Processes& processes)
    : processes_(processes),
      named_(named_device(settings, processes)),
      gpu_memory_(settings.gpu_memory),
      repeat_(repeat) {
  if (named_ && named_->is_gpu()) {
    gpu_start_ = std::async(std::launch::async, [gpu = *named_] { gpu.synchronize(); });
  }
}

bool Placement::would_try_a_gpu(Workload work) const {
  if (named_) return false;
  const double share = 1.0 / processes_.count();
  const double on_one_core = share * work.seconds_on_one_core * (1 + repeat_.value_or(0));
  const double on_gpu = seconds_to_start_a_gpu + on_one_core / cores_that_a_gpu_is_worth +
                        share * work.bytes_to_copy / bytes_a_second_to_a_gpu;
  return processes_.largest(on_one_core / cpu_threads()) > on_gpu;
}

void Placement::run(const char* activity, Workload work,
                    const std::function<void(Device)>& compute) {
  if (gpu_start_.valid()) gpu_start_.get();
  const auto compute_on = [&](Device device) {
    StatusLine status(fmt::format("{} on {}", activity, device.name()));
    status.show();
    device_ = device;
    if (device.is_gpu() && gpu_memory_) device.set_memory_limit(*gpu_memory_);
    processes_.together([&] { compute(device); });
  };
  try {
    // Does not even look for a GPU that would not pay, since looking is slow too.
    compute_on(would_try_a_gpu(work) ? processes_.best_device() : named_.value_or(Device::cpu()));
  } catch (const OutOfMemory& error) {
    if (named_ || !device_.is_gpu()) throw;
    if (processes_.speaks()) fmt::print(stderr, "sparsa: {}; using the CPU\n", error.what());
    compute_on(Device::cpu());
  }
}

void Placement::measure(const std::function<void()>& reset, const std::function<void()>& work) {
  const auto time_once = [&] {
    reset();
    device_.synchronize();
    processes_.largest(0);  // All start at once.
    const auto start = std::chrono::steady_clock::now();
    work();
    device_.synchronize();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return processes_.largest(time.count());
  };
  seconds_ = time_once();
  // A GPU's first run also loads its kernels and fills its memory pool. Only a long run dwarfs
  // that.
  const bool is_warm_up = repeat_ || (device_.is_gpu() && seconds_ < 1);
  if (!is_warm_up) return;
  std::vector<double> times(repeat_.value_or(1));
  std::ranges::generate(times, time_once);
  std::ranges::sort(times);
  seconds_ = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

void Placement::add_to(Report& report) const {
  const std::string median = repeat_ ? fmt::format(", the median of {}", *repeat_) : "";
  report.add("time", describe_seconds(seconds_) + median, {{"seconds", seconds_}});
  const std::string threads =
      device_.is_gpu() ? "" : ", " + counted(cpu_threads(), "thread", "threads");
  report.add("device", fmt::format("{} ({}{})", device_.name(), device_.model(), threads),
             {{"device", device_.name()}, {"model", device_.model()}});
}

}  // namespace sparsa::cli
