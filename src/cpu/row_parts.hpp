// Parallel loops over the rows of a pattern, balanced by rows plus entries.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/primitives.hpp"

namespace sparsa::cpu {

template <Index I>
int part_count(Pattern<I> a) {
  return part_count(std::int64_t{a.rows} + a.nnz);
}

/// Where one of `parts` slices of the rows starts; the slice after the last starts at the end. A
/// row counts as `row_weight` entries besides its own.
template <Index I>
I first_row(Pattern<I> a, std::int64_t part, std::int64_t parts, std::int64_t row_weight = 1) {
  const std::int64_t steps = (row_weight * a.rows + a.nnz) * part / parts;
  const auto is_before = [&](const I& offset) {
    return row_weight * (&offset - a.offsets) + offset < steps;
  };
  return static_cast<I>(std::partition_point(a.offsets, a.offsets + a.rows, is_before) - a.offsets);
}

/// Calls `body(row)`, which must not throw, for each row.
template <Index I, class Body>
void for_each_row(Pattern<I> a, Body body) {
  const int parts = part_count(a);
  for_each_part(parts, parts, [=](int part, std::int64_t, std::int64_t) {
    const I last = first_row(a, part + 1, parts);
    for (I row = first_row(a, part, parts); row < last; ++row) body(row);
  });
}

}  // namespace sparsa::cpu
