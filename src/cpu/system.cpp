#include "cpu/system.hpp"

#include <unistd.h>

#include <fstream>
#include <optional>
#include <string_view>

namespace sparsa::cpu {
namespace {

/// The value of `key` in a file of "key: value" lines.
std::optional<std::string> proc_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return std::nullopt;
}

}  // namespace

std::string model() { return proc_field("/proc/cpuinfo", "model name").value_or("CPU"); }

std::size_t total_memory() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::size_t available_memory() {
  const auto kibibytes = proc_field("/proc/meminfo", "MemAvailable");
  return kibibytes ? std::stoull(*kibibytes) * 1024 : total_memory();
}

std::int64_t last_level_cache() {
  // For an AMD processor, sysconf adds up caches that no core shares.
  static const std::int64_t bytes = [] {
    std::int64_t kibibytes = 32 << 10;
    std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
    return kibibytes * 1024;
  }();
  return bytes;
}

}  // namespace sparsa::cpu
