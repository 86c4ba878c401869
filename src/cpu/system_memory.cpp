#include "cpu/system_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>

#include "cpu/system.hpp"

namespace sparsa::cpu {
namespace {

namespace fs = std::filesystem;

/// The number after `key`, or at the start of the file. Empty for "max".
std::optional<std::size_t> number_in(const fs::path& file, std::string_view key = "") {
  const std::string text = field_of(file.c_str(), key).value_or("");
  std::size_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
  return text.ends_with("kB") ? number * 1024 : number;
}

std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

/// The names that one version of control groups uses.
struct Controller {
  std::string_view tag;  ///< Before the group's path in /proc/self/cgroup.
  const char* mount;
  const char* limit;
  const char* usage;
  std::array<const char*, 2> cached_files;
};

constexpr std::array controllers{
    Controller{
        "0::/", "sys/fs/cgroup", "memory.max", "memory.current", {"active_file", "inactive_file"}},
    Controller{":memory:/",
               "sys/fs/cgroup/memory",
               "memory.limit_in_bytes",
               "memory.usage_in_bytes",
               {"total_active_file", "total_inactive_file"}}};

void keep_within(const Controller& names, const fs::path& group, SystemMemory& memory) {
  const auto limit = number_in(group / names.limit);
  if (!limit || *limit > SIZE_MAX / 4) return;  // Version 1 writes "none" as nearly 2^63.
  std::size_t used = number_in(group / names.usage).value_or(0);
  for (const char* key : names.cached_files) {
    used = left_of(used, number_in(group / "memory.stat", key).value_or(0));
  }
  memory = {std::min(memory.total, *limit), std::min(memory.available, left_of(*limit, used))};
}

}  // namespace

SystemMemory system_memory(const fs::path& root) {
  const std::size_t total = number_in(root / "proc/meminfo", "MemTotal")
                                .value_or(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  SystemMemory memory{total, number_in(root / "proc/meminfo", "MemAvailable").value_or(total)};

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const Controller& names : controllers) {
      const std::size_t tag = line.find(names.tag);
      if (tag == std::string::npos) continue;
      // Each group above this one limits it too. A container sees its own group at the top.
      fs::path group = root / names.mount;
      keep_within(names, group, memory);
      for (const fs::path& child : fs::path(line.substr(tag + names.tag.size()))) {
        keep_within(names, group /= child, memory);
      }
    }
  }
  return memory;
}

std::size_t address_space_left() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
  return left_of(limit.rlim_cur, number_in("/proc/self/status", "VmSize").value_or(0));
}

std::size_t unwritten_bytes(void* pages, std::size_t bytes) {
  constexpr std::size_t probes = 64;
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::size_t stretch = bytes / probes;
  std::size_t unwritten = 0;
  for (std::size_t at = 0; at < probes * stretch; at += stretch) {
    unsigned char state = 1;
    mincore(static_cast<std::byte*>(pages) + at / page * page, page, &state);
    if (state % 2 == 0) unwritten += stretch;
  }
  return unwritten;
}

}  // namespace sparsa::cpu
