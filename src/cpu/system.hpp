// What the CPU back end asks of the operating system.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sparsa::cpu {

/// The value of `key` in a file of "key: value" lines.
std::optional<std::string> field_of(const char* path, std::string_view key);

std::string model();

/// In bytes; a usual size where the system does not say.
std::int64_t last_level_cache();

}  // namespace sparsa::cpu
