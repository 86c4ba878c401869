#include <fmt/core.h>

#include <sparsa/device.hpp>

#include "commands/commands.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace sparsa::cli {

Exit run(const Devices& /*job*/, const Settings& settings) {
  named_device(settings);
  Report report;
  std::vector<Record> devices;
  const auto add = [&](Device device, const std::string& more) {
    const auto bytes = static_cast<std::int64_t>(device.total_memory());
    report.add(device.name(), fmt::format("{}, {:.1f} GB{}", device.model(),
                                          static_cast<double>(bytes) / 1e9, more));
    devices.push_back({{"name", device.name()}, {"model", device.model()}, {"memory", bytes}});
  };
  add(Device::cpu(), ", " + counted(cpu_threads(), "thread", "threads"));
  for (int id = 0; id < gpu_count(); ++id) add(Device::gpu(id), "");
  report.add({{"devices", devices}, {"threads", cpu_threads()}, {"gpus", gpu_count()}});
  if (gpu_count() == 0) report.add("gpu", "none: " + why_no_gpu(), {{"why_no_gpu", why_no_gpu()}});
  report.print(settings);
  return Exit::done;
}

}  // namespace sparsa::cli
