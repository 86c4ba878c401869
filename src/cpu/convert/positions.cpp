// The triplets are grouped by row first, so that finding and counting their entries stays in the
// cache.

#include "cpu/convert/positions.hpp"

#include <algorithm>
#include <numeric>

#include "core/instantiate.hpp"
#include "cpu/convert/group_by_row.hpp"
#include "cpu/row_parts.hpp"

namespace sparsa::cpu {
namespace {

/// Where `key` is among `count` sorted ones. It has no branch that the keys could mislead.
template <Index I>
const I* find_sorted(const I* first, I count, I key) {
  for (; count > 1; count -= count / 2) first += first[count / 2] <= key ? count / 2 : 0;
  return first;
}

}  // namespace

template <Index I>
portable::ByRow<I> order_by_row(Backend backend, std::int64_t rows, const I* row_of,
                                const I* col_of, std::int64_t count) {
  const auto for_each_column = [col_of](std::int64_t first, std::int64_t last, auto body) {
    for (auto k = static_cast<I>(first); k < last; ++k) body(k, col_of[k]);
  };
  auto [offsets, indices, order] =
      group_by_row(static_cast<I>(rows), static_cast<I>(count), row_of,
                   portable::iota<I>(backend, count).data(), for_each_column);
  return {std::move(offsets), std::move(indices), std::move(order)};
}

template <Index I>
portable::Groups<I> group_by_position(Backend backend, Pattern<I> positions, const I* row_of,
                                      const I* col_of, std::int64_t count) {
  portable::Groups<I> groups{Buffer<I>::zeros(positions.nnz + std::int64_t{1}, backend.device),
                             {count, backend.device}};
  if (count == 0) return groups;
  portable::ByRow<I> rows = order_by_row(backend, positions.rows, row_of, col_of, count);
  const Pattern<I> triplets{positions.rows, positions.cols, static_cast<I>(count),
                            rows.offsets.data(), nullptr};
  // Each entry's cursor runs from its start to its end, which is the offset that follows it.
  for_each_row(triplets, [=, place = rows.indices.data(), number = rows.order.data(),
                          next = groups.offsets.data() + 1, order = groups.order.data()](I row) {
    const I first = triplets.offsets[row];
    const I last = triplets.offsets[row + 1];
    const I* const columns = positions.indices + positions.offsets[row];
    const I length = positions.length(row);
    I* const cursors = next + positions.offsets[row];
    for (I t = first; t < last; ++t) {
      place[t] = static_cast<I>(find_sorted(columns, length, place[t]) - columns);
      ++cursors[place[t]];
    }
    std::exclusive_scan(cursors, cursors + length, cursors, first);
    for (I t = first; t < last; ++t) order[cursors[place[t]]++] = number[t];
  });
  return groups;
}

#define SPARSA_INSTANTIATE(I)                                                             \
  template portable::ByRow<I> order_by_row(Backend, std::int64_t, const I*, const I*,     \
                                           std::int64_t);                                 \
  template portable::Groups<I> group_by_position(Backend, Pattern<I>, const I*, const I*, \
                                                 std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
