// What the CPU back end asks of the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace sparsa::cpu {

std::string model();

std::size_t total_memory();
std::size_t available_memory();

/// In bytes; a usual size where the system does not say.
std::int64_t last_level_cache();

}  // namespace sparsa::cpu
