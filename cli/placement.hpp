// The choice of device, and the clock for work on it.
#pragma once

#include <functional>
#include <future>
#include <optional>

#include <sparsa/device.hpp>

#include "arguments.hpp"
#include "processes.hpp"
#include "report.hpp"

namespace sparsa::cli {

/// The device that `--device` names; none for auto. Throws if it cannot be used.
std::optional<Device> named_device(const Settings& settings,
                                   const Processes& processes = Processes::only_this());

/// A rough size of a job.
struct Workload {
  double seconds_on_one_core = 0;
  double bytes_to_copy = 0;
};

/// Where a command's computation runs, and how long it takes there.
class Placement {
 public:
  /// A GPU that the settings name starts at once, in the background.
  Placement(const Settings& settings, std::optional<int> repeat,
            const Processes& processes = Processes::only_this());

  /// Whether the device is auto, and a GPU would be done first, with its start and the copies.
  bool would_try_a_gpu(Workload work) const;

  /// Calls `compute` with the named device. With auto, that is the quicker one, and then the CPU if
  /// the GPU runs out of memory.
  void run(const char* activity, Workload work, const std::function<void(Device)>& compute);

  /// For `compute` to call. Times `work` once, or as the median of the repeats after a warm-up.
  /// `reset` runs before each, off the clock.
  void measure(const std::function<void()>& reset, const std::function<void()>& work);

  void add_to(Report& report) const;

 private:
  const Processes& processes_;
  std::optional<Device> named_;
  std::optional<std::size_t> gpu_memory_;
  std::optional<int> repeat_;
  std::future<void> gpu_start_;
  Device device_;
  double seconds_ = 0;
};

}  // namespace sparsa::cli
