#include "cpu/system.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <optional>
#include <string_view>

#include "core/arithmetic.hpp"

namespace sparsa::cpu {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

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

void* allocate(std::size_t bytes) {
  if (bytes < 2 * huge_page) return std::aligned_alloc(cache_line, round_up(bytes, cache_line));

  // Linux grants memory that it lacks and kills the process on first use; refuse it here instead.
  if (bytes > 32 * huge_page && bytes > available_memory()) return nullptr;
  bytes = round_up(bytes, huge_page);
  void* data = std::aligned_alloc(huge_page, bytes);
  // Faulting a large result in by small pages can cost as much as computing it.
  if (data != nullptr) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void deallocate(void* data, std::size_t /*bytes*/) noexcept { std::free(data); }

}  // namespace sparsa::cpu
