// The GPU that is emulated. SPARSA_EMULATOR_LANES (32 or 64) chooses its make, and
// SPARSA_EMULATOR_SEED the order in which it runs blocks and threads.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sparsa::emulator {

inline constexpr int most_threads = 1024;

/// What memory holds before it is written: NaN as a float or a double, and far out of range as an
/// index.
inline constexpr std::uint32_t garbage = 0x7FF7A5A5;

void fill_with_garbage(void* data, std::size_t bytes);

struct Hardware {
  int lanes;
  int shared_bytes;
  unsigned seed;
};

const Hardware& hardware();

}  // namespace sparsa::emulator
