// Copying and clearing host memory. One thread alone gets a fraction of the memory's speed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/primitives.hpp"

namespace sparsa::cpu {

/// More than one from a megabyte on.
inline int byte_slice_count(std::size_t bytes) {
  constexpr std::size_t bytes_a_step = 32;
  return part_count(static_cast<std::int64_t>(bytes / bytes_a_step));
}

/// Calls `body(first, count)` for slices of the bytes, in parallel.
template <class Body>
void for_each_byte_slice(std::size_t bytes, Body body) {
  for_each_part(static_cast<std::int64_t>(bytes), byte_slice_count(bytes),
                [=](int, std::int64_t first, std::int64_t last) { body(first, last - first); });
}

inline void copy_bytes(const void* from, void* to, std::size_t bytes) {
  for_each_byte_slice(bytes, [=](std::int64_t first, std::size_t count) {
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                count);
  });
}

inline void zero_bytes(void* data, std::size_t bytes) {
  for_each_byte_slice(bytes, [=](std::int64_t first, std::size_t count) {
    std::memset(static_cast<std::byte*>(data) + first, 0, count);
  });
}

}  // namespace sparsa::cpu
