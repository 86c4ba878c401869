// Copying and clearing host memory. One thread alone gets a fraction of the memory's speed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/primitives.hpp"

namespace sparsa::cpu {

/// Calls `body(first, count)` for slices of the bytes, in parallel if there are megabytes.
template <class Body>
void for_each_byte_slice(std::size_t bytes, Body body) {
  constexpr std::int64_t bytes_a_step = 32;
  const auto count = static_cast<std::int64_t>(bytes);
  for_each_part(count, part_count(count / bytes_a_step),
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
