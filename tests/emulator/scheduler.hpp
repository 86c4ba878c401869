// Runs the threads of a kernel on one host thread, and lets them wait for each other.
#pragma once

#include <cstdint>

#include "gpu/runtime/launch_shape.hpp"

namespace sparsa::emulator {

struct Coordinate {
  unsigned x;
};

inline Coordinate threadIdx;
inline Coordinate blockIdx;
inline Coordinate blockDim;
inline Coordinate gridDim;

inline int lanes_in_warp;

/// A kernel with its arguments. A `std::function` for each would be slow to compile.
struct Kernel {
  void (*call)(void* arguments);
  void* arguments;
};

/// Calls `kernel` once for each thread of the grid. A kernel that can never finish aborts the
/// program, with the reason and the stack of a thread that is stuck.
void run_grid(gpu::LaunchShape shape, Kernel kernel);

// The calls below are made by the threads of a kernel.

/// Waits for the threads of the block that have not returned. Says whether any voted yes.
bool meet_block(bool vote);

enum class Collective : std::uint8_t { sync, shuffle, ballot };

/// Waits for the lanes in `members`. A shuffle returns the word of lane `source` of the warp; a
/// ballot returns a bit for each lane whose word is not zero.
std::uint64_t meet_lanes(Collective collective, std::uint64_t members, std::uint32_t word = 0,
                         unsigned source = 0);

/// Now and then lets the other threads go first, so that races for an atomic are also lost.
void maybe_give_way();

}  // namespace sparsa::emulator
