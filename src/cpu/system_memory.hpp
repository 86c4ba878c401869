// How much memory Linux lets this process have.
#pragma once

#include <cstddef>
#include <filesystem>

namespace sparsa::cpu {

/// In bytes.
struct SystemMemory {
  std::size_t total;
  std::size_t available;  ///< Free, or holding only cached files.
};

/// The least that the machine and the process's control groups allow. `root` has /proc and /sys.
SystemMemory system_memory(const std::filesystem::path& root = "/");

/// What `ulimit -v` still allows.
std::size_t address_space_left();

/// About how many bytes of these pages the system has yet to provide, as none was written there.
std::size_t unwritten_bytes(void* pages, std::size_t bytes);

}  // namespace sparsa::cpu
