// Two patterns with the same rows, walked as one sorted sequence. Each entry of either, and the end
// of each row, is one step of that path, so equal stretches of it are equal work whatever the rows'
// lengths.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

namespace sparsa {

/// The positions that a merge keeps: those that either pattern has, or those that both have.
enum class Kept : std::uint8_t { either, both };

/// How many rows, and entries of each pattern, lie before a point of the path.
template <class N>
struct MergePoint {
  N row;
  N a;
  N b;
};

/// The point after `steps` steps. Entries in one position stay together, so it may be one step
/// later. `Rows` has the arrays `offsets` and `indices` of `rows` rows.
template <class N, class Rows, class Steps>
SPARSA_HOST_DEVICE MergePoint<N> merge_point(const Rows& a, const Rows& b, N rows, Steps steps) {
  N row = 0;
  for (N last = rows; row < last;) {
    const N middle = last - (last - row) / 2;
    if (Steps{middle} + a.offsets[middle] + b.offsets[middle] <= steps) {
      row = middle;
    } else {
      last = middle - 1;
    }
  }
  const N first_a = a.offsets[row];
  const N first_b = b.offsets[row];
  if (row == rows) return {row, first_a, first_b};

  const Steps entries = steps - row;
  const N end_b = b.offsets[row + 1];
  auto i = static_cast<N>(greater<Steps>(first_a, entries - end_b));
  for (auto last = static_cast<N>(lesser<Steps>(a.offsets[row + 1], entries - first_b));
       i < last;) {
    const N middle = i + (last - i) / 2;
    if (a.indices[middle] <= b.indices[entries - middle - 1]) {
      i = middle + 1;
    } else {
      last = middle;
    }
  }
  const auto j = static_cast<N>(entries - i);
  const bool splits_a_pair = i > first_a && j < end_b && a.indices[i - 1] == b.indices[j];
  return {row, i, static_cast<N>(j + splits_a_pair)};
}

}  // namespace sparsa
