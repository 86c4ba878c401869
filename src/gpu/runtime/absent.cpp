// The runtime of a build without a GPU compiler. No GPU `Device` can be made there, so only the
// census is ever asked for; the rest exists for the linker.

#include <sparsa/error.hpp>

#include "gpu/runtime/docks.hpp"
#include "gpu/runtime/runtime.hpp"
#include "gpu/runtime/unpooled.hpp"

namespace sparsa::gpu {
namespace {

[[noreturn]] void refuse() { throw DeviceError(census().why_none); }

}  // namespace

const Census& census() {
  static const Census none{0, "sparsa was built without a GPU compiler"};
  return none;
}

const Properties& properties(int) { refuse(); }
int current_id() { refuse(); }
void* allocate(Device, std::size_t) { refuse(); }
void deallocate(Device, void*) noexcept {}
void* allocate_unpooled(Device, std::size_t) { refuse(); }
void deallocate_unpooled(Device, void*) noexcept {}
void release_memory(Device) { refuse(); }
std::size_t available_memory(int) { refuse(); }
bool can_reach(Device, const void*) { refuse(); }
void copy(const void*, Device, void*, Device, std::size_t) { refuse(); }
Dock open_dock(int, std::size_t) { refuse(); }
bool is_pageable(Device, const void*) { refuse(); }
void zero(Device, void*, std::size_t) { refuse(); }
void synchronize(Device) { refuse(); }

}  // namespace sparsa::gpu
