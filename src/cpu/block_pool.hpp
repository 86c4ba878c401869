// Keeps large freed blocks of host memory for reuse. The system hands out fresh pages only as they
// are touched, and clears each first, which can cost as much as computing what goes into them.
#pragma once

#include <cstddef>

namespace sparsa::cpu {

/// Aligned to a cache line. Null if the memory is not there.
void* allocate(std::size_t bytes);
void deallocate(void* data, std::size_t bytes) noexcept;

/// Hands the whole pages of this range back to the system. What they held is lost.
void discard_pages(void* data, std::size_t bytes) noexcept;

/// What new buffers can still take.
std::size_t available_memory();

/// Hands the blocks that are not in use back to the system.
void release_memory();

}  // namespace sparsa::cpu
