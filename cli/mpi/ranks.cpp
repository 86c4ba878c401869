#include "mpi/ranks.hpp"

#include <sys/resource.h>

#include <algorithm>

#include <fmt/core.h>

#include <sparsa/io.hpp>

namespace sparsa::cli {

Device Ranks::best_device() const {
  const Device own = Communicator::best_device();
  return sum(own.is_gpu() ? 0 : 1) == 0 ? own : Device::cpu();
}

double Ranks::largest(double own) const { return std::ranges::max(from_each(own)); }

void Ranks::check_output(const std::filesystem::path& path) const {
  if (rank() == 0 && !path.empty()) check_writable(path);
}

void Ranks::print(Report report, const Settings& settings,
                  const std::filesystem::path& output) const {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double bytes = largest(static_cast<double>(usage.ru_maxrss) * 1024);
  if (!speaks()) return;
  report.add("ranks", fmt::format("{}, each within {:.0f} MB of host memory", size(), bytes / 1e6),
             {{"ranks", std::int64_t{size()}}, {"peak_bytes", static_cast<std::int64_t>(bytes)}});
  report.add_output(output);
  report.print(settings);
}

}  // namespace sparsa::cli
