// Finds twins: consecutive rows with the same columns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/native.hpp"

namespace sparsa::cpu {

/// So many are multiplied together.
inline constexpr int most_twins = 6;
/// Shorter rows would gain nothing.
inline constexpr int shortest_twin = 16;

/// How many rows from `row` on, and before `last`, have its length and pass `alike(its columns,
/// theirs, length)`. At least 1.
template <Index I, class Alike>
inline int count_alike(const Pattern<I>& a, std::int64_t row, std::int64_t last, Alike alike) {
  const I* const offsets = a.offsets + row;
  const std::ptrdiff_t length = offsets[1] - offsets[0];
  int count = 1;
  while (length >= shortest_twin && count < most_twins && row + count < last &&
         offsets[count + 1] - offsets[count] == length &&
         alike(a.indices + offsets[0], a.indices + offsets[count], length)) {
    ++count;
  }
  return count;
}

template <Index I>
int count_twins(const Pattern<I>& a, std::int64_t row, std::int64_t last) {
  return count_alike(a, row, last, [](const I* one, const I* other, std::ptrdiff_t length) {
    return std::equal(one, one + length, other);
  });
}

/// Compares only three columns of each.
template <Index I>
inline int guess_twins(const Pattern<I>& a, std::int64_t row, std::int64_t last) {
  return count_alike(a, row, last, [](const I* one, const I* other, std::ptrdiff_t length) {
    return one[0] == other[0] && one[length / 2] == other[length / 2] &&
           one[length - 1] == other[length - 1];
  });
}

}  // namespace sparsa::cpu
