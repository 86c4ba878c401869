// What the CPU back end asks of the operating system.
#pragma once

#include <cstddef>
#include <string>

namespace sparsa::cpu {

std::string model();

std::size_t total_memory();
std::size_t available_memory();

}  // namespace sparsa::cpu
