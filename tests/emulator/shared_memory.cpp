#include "emulator/shared_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <new>

#include "emulator/hardware.hpp"

// From shared_memory.ld. Red zones lie between the variables, so this file is not instrumented.
extern "C" std::uint32_t static_shared_begin[], static_shared_end[];

namespace sparsa::emulator {
namespace {

constexpr std::align_val_t alignment{16};
std::size_t dynamic_size = 0;

}  // namespace

void prepare_shared_memory(std::size_t dynamic_bytes) {
  std::fill(+static_shared_begin, +static_shared_end, garbage);
  operator delete(dynamic_shared, alignment);
  dynamic_shared = static_cast<std::byte*>(operator new(dynamic_bytes, alignment));
  dynamic_size = dynamic_bytes;
}

void spoil_dynamic_shared_memory() { fill_with_garbage(dynamic_shared, dynamic_size); }

std::size_t static_shared_bytes_written() {
  return sizeof(garbage) * std::count_if(+static_shared_begin, +static_shared_end,
                                         [](std::uint32_t word) { return word != garbage; });
}

}  // namespace sparsa::emulator
