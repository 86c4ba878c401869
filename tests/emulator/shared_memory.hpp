// The shared memory of the block that is running.
#pragma once

#include <cstddef>

namespace sparsa::emulator {

/// Exactly as large as the launch asked, so that AddressSanitizer sees the first byte past it.
inline std::byte* dynamic_shared = nullptr;

/// Readies both kinds of shared memory for a launch, full of garbage.
void prepare_shared_memory(std::size_t dynamic_bytes);

void spoil_dynamic_shared_memory();

/// How much of the `__shared__` variables the launch has written: at most what they take on a GPU.
std::size_t static_shared_bytes_written();

}  // namespace sparsa::emulator
