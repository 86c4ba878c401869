// What the CPU back end asks of the operating system.
#pragma once

#include <cstddef>
#include <string>

namespace sparsa::cpu {

std::string model();

std::size_t total_memory();
std::size_t available_memory();

/// Aligned to a cache line. Null if the memory is not there.
void* allocate(std::size_t bytes);
void deallocate(void* data, std::size_t bytes) noexcept;

}  // namespace sparsa::cpu
