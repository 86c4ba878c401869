#include "cpu/system.hpp"

#include <fstream>

namespace sparsa::cpu {

std::optional<std::string> field_of(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return std::nullopt;
}

std::string model() { return field_of("/proc/cpuinfo", "model name").value_or("CPU"); }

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
