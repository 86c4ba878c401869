// The union or intersection of two patterns on the CPU, counted and then filled, under the names
// that the GPU gives them too. Each thread takes an equal stretch of the merge path.
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "core/merge_path.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {

template <Index I>
struct Merge {
  Pattern<I> a;
  Pattern<I> b;
  Kept kept;
  std::vector<MergePoint<I>> points;  ///< Where each part starts, and the last one ends.
  std::vector<std::int64_t> starts;   ///< The same among the entries of the result.
  std::int64_t nnz = 0;

  /// Calls `entry(in_a, in_b)`, with -1 for a pattern that lacks the position, and `row_end(row)`.
  template <class Entry, class RowEnd>
  [[gnu::always_inline]] void walk(std::int64_t part, Entry entry, RowEnd row_end) const {
    I i = points[part].a;
    I j = points[part].b;
    const MergePoint<I> last = points[part + 1];
    const I* const a_cols = a.indices;
    const I* const b_cols = b.indices;
    const bool either = kept == Kept::either;
    for (I row = points[part].row;; ++row) {
      const I end_a = row < last.row ? a.offsets[row + 1] : last.a;
      const I end_b = row < last.row ? b.offsets[row + 1] : last.b;
      if (i < 0 || j < 0) __builtin_unreachable();  // Saves `entry` its tests for -1.
      while (i < end_a && j < end_b) {
        if (a_cols[i] == b_cols[j]) {
          entry(i++, j++);
        } else if (a_cols[i] < b_cols[j]) {
          if (either) entry(i, I{-1});
          ++i;
        } else {
          if (either) entry(I{-1}, j);
          ++j;
        }
      }
      for (; either && i < end_a; ++i) entry(i, I{-1});
      for (; either && j < end_b; ++j) entry(I{-1}, j);
      if (row == last.row) return;
      i = end_a;
      j = end_b;
      row_end(row);
    }
  }

  template <class Body>
  void for_each_stretch(Body body) const {
    const int parts = static_cast<int>(points.size()) - 1;
    for_each_part(parts, parts, [&](int part, std::int64_t, std::int64_t) { body(part); });
  }
};

template <Index I>
Merge<I> count_merge(Backend, Pattern<I> a, Pattern<I> b, Kept kept) {
  const std::int64_t steps = std::int64_t{a.rows} + a.nnz + b.nnz;
  const int parts = part_count(steps);
  Merge<I> merge{a, b, kept, {}, std::vector<std::int64_t>(parts + 1)};
  for (int part = 0; part <= parts; ++part) {
    merge.points.push_back(merge_point(a, b, a.rows, steps * part / parts));
  }
  merge.for_each_stretch([&](int part) {
    std::int64_t count = 0;
    merge.walk(part, [&](I, I) { ++count; }, [](I) {});
    merge.starts[part + 1] = count;
  });
  std::inclusive_scan(merge.starts.begin(), merge.starts.end(), merge.starts.begin());
  merge.nnz = merge.starts.back();
  return merge;
}

/// Writes the result's arrays. An entry gets `value(in_a, in_b)`, with -1 where it is absent.
template <Index I, class V, class ValueOfEntry>
void fill_merge(Backend, const Merge<I>& merge, I* offsets, I* indices, V* values,
                ValueOfEntry value) {
  offsets[0] = 0;
  merge.for_each_stretch([&](int part) {
    auto k = static_cast<I>(merge.starts[part]);
    const auto write = [&k, indices, values, value, a = merge.a.indices, b = merge.b.indices](
                           I in_a, I in_b) {
      indices[k] = *(in_a >= 0 ? a + in_a : b + in_b);
      values[k++] = value(in_a, in_b);
    };
    merge.walk(part, write, [&](I row) { offsets[row + 1] = k; });
  });
}

}  // namespace sparsa::cpu
