// Cuts a pattern into slices. Twins stay together, and so do eight consecutive rows that lie on
// common diagonals. The other rows of a window are sorted by length, so that few gaps need filling.

#include <algorithm>
#include <limits>
#include <span>

#include "core/instantiate.hpp"
#include "cpu/multiply/slices.hpp"
#include "cpu/multiply/twins.hpp"
#include "cpu/row_parts.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {
namespace {

using std::int64_t;

constexpr int most_steps = std::numeric_limits<std::uint16_t>::max();

/// The most steps for which the gaps cost less than the slice saves.
int64_t affordable_steps(int64_t entries) {
  return std::min<int64_t>(entries * 4 / 3 / slice_rows + 1, most_steps);
}

/// Calls `step(column)` for each diagonal of the eight rows from `top` on, with its column in the
/// first of them, until that returns false. False also if a diagonal leaves the matrix.
template <Index I, class Step>
bool for_each_diagonal(Pattern<I> a, int64_t top, Step step) {
  constexpr I none = std::numeric_limits<I>::max();
  std::array<I, slice_rows> next;
  std::copy_n(a.offsets + top, slice_rows, next.begin());
  while (true) {
    std::array<I, slice_rows> columns;
    for (int lane = 0; lane < slice_rows; ++lane) {
      columns[lane] = next[lane] < a.offsets[top + lane + 1] ? a.indices[next[lane]] - lane : none;
    }
    const I column = std::ranges::min(columns);
    if (column == none) return true;
    if (column < 0 || column > a.cols - slice_rows || !step(column)) return false;
    for (int lane = 0; lane < slice_rows; ++lane) next[lane] += columns[lane] == column ? 1 : 0;
  }
}

template <Index I>
class WindowCutter {
 public:
  WindowCutter(Pattern<I> a, int64_t top, int64_t end) : a_(a), top_(top) {
    std::vector<std::uint8_t> loose;
    const auto count = static_cast<int>(end - top);
    for (int row = 0, next_try = 0; row < count;) {
      if (const int twins = add_twins(row, end)) {
        row += twins;
      } else if (row >= next_try && row + slice_rows <= count && add_diagonals(row)) {
        row += slice_rows;
      } else {
        if (row >= next_try) next_try = row + slice_rows;
        loose.push_back(row++);
      }
    }
    std::ranges::stable_sort(loose, std::greater(), [&](int row) { return length(row); });
    for (std::span rest(loose); !rest.empty();) {
      rest = rest.subspan(add_longest(rest.first(std::min<std::size_t>(rest.size(), slice_rows))));
    }
  }

  std::vector<Slice<I>> take() { return std::move(slices_); }

 private:
  I length(int row) const { return a_.length(static_cast<I>(top_ + row)); }

  /// Returns how many rows it has added.
  int add_twins(int first, int64_t end) {
    const auto count = static_cast<std::uint8_t>(count_twins(a_, top_ + first, end));
    if (count == 1) return 0;
    slices_.push_back({0, 0, SliceKind::twins, count, {static_cast<std::uint8_t>(first)}});
    return count;
  }

  bool add_diagonals(int first) {
    const int64_t top = top_ + first;
    const int64_t limit = affordable_steps(a_.offsets[top + slice_rows] - a_.offsets[top]) - 1;
    int steps = 0;
    if (!for_each_diagonal(a_, top, [&](I) { return ++steps <= limit; })) return false;
    Slice<I> slice{0, static_cast<std::uint16_t>(steps), SliceKind::diagonals, slice_rows, {}};
    std::iota(slice.rows.begin(), slice.rows.end(), first);
    slices_.push_back(slice);
    return true;
  }

  /// Adds all of these rows, or else only the first. Returns how many.
  std::size_t add_longest(std::span<const std::uint8_t> rows) {
    int64_t entries = 0;
    I least = a_.cols - 1;
    I greatest = 0;
    for (const int row : rows) {
      if (length(row) == 0) continue;
      entries += length(row);
      least = lesser(least, a_.indices[a_.offsets[top_ + row]]);
      greatest = greater(greatest, a_.indices[a_.offsets[top_ + row + 1] - 1]);
    }
    constexpr int steps_of_a_misprediction = 4;
    const I steps = length(rows[0]);
    if (steps > lesser(affordable_steps(entries) + steps_of_a_misprediction, most_steps)) {
      slices_.push_back({0, 0, SliceKind::unsliced, 1, {rows[0]}});
      return 1;
    }
    Slice<I> slice{least,
                   static_cast<std::uint16_t>(steps),
                   greatest - least <= UINT16_MAX ? SliceKind::narrow : SliceKind::wide,
                   static_cast<std::uint8_t>(rows.size()),
                   {}};
    std::ranges::copy(rows, slice.rows.begin());
    slices_.push_back(slice);
    return rows.size();
  }

  Pattern<I> a_;
  int64_t top_;
  std::vector<Slice<I>> slices_;
};

/// Windows end early where rows are long or few, so that there are enough to share among threads.
template <Index I>
std::vector<int64_t> window_rows(Pattern<I> a) {
  constexpr int most_rows = 256;
  const int64_t enough_entries = std::clamp<int64_t>(a.nnz / 64, 1024, 16 << 10);
  std::vector<int64_t> starts{0};
  while (starts.back() < a.rows) {
    const int64_t top = starts.back();
    const int64_t limit = lesser(top + most_rows, a.rows);
    const int64_t full =
        lower_bound(a.offsets, top, limit, int64_t{a.offsets[top]} + enough_entries);
    int64_t end = full == top + 1 ? full : lesser(top + round_up(full - top, slice_rows), limit);
    for (int64_t row = end; row > greater(top, end - most_twins); --row) {
      if (row == a.rows || count_twins(a, row - 1, row + 1) == 1) {
        end = row;  // No twins are parted.
        break;
      }
    }
    starts.push_back(end);
  }
  return starts;
}

/// A gap gets the slice's least column.
template <Index I, class N>
void write_columns(Pattern<I> a, int64_t top, const Slice<I>& slice, I origin, N* columns) {
  std::fill_n(columns, slice.steps * slice_rows, static_cast<N>(slice.base - origin));
  for (int lane = 0; lane < slice.row_count; ++lane) {
    const I* const offsets = a.offsets + top + slice.rows[lane];
    for (I k = offsets[0]; k < offsets[1]; ++k) {
      columns[(k - offsets[0]) * slice_rows + lane] = static_cast<N>(a.indices[k] - origin);
    }
  }
}

}  // namespace

template <Index I>
Slices<I>::Slices(Pattern<I> a) {
  const Device cpu = Device::cpu();
  const std::vector<int64_t> rows = window_rows(a);
  windows = {std::ssize(rows), cpu};
  std::vector<std::vector<Slice<I>>> cuts(window_count());
  for_each_task(window_count(), part_count(a),
                [&](int64_t w) { cuts[w] = WindowCutter(a, rows[w], rows[w + 1]).take(); });

  Window next;
  for (int64_t w = 0; w < window_count(); ++w) {
    windows.data()[w] = next;
    for (const Slice<I>& slice : cuts[w]) next.pass(slice);
    next.row = rows[w + 1];
    next.cost = next.row + a.offsets[next.row];
  }
  windows.data()[window_count()] = next;

  slices = {next.slice, cpu};
  narrow = {next.narrow, cpu};
  wide = {next.wide, cpu};
  for_each_task(window_count(), part_count(a), [&](int64_t w) {
    Window at = windows.data()[w];
    for (const Slice<I>& slice : cuts[w]) {
      slices.data()[at.slice] = slice;
      I* indices = wide.data() + at.wide;
      if (slice.kind == SliceKind::diagonals) {
        for_each_diagonal(a, at.row + slice.rows[0], [&](I column) {
          *indices++ = column;
          return true;
        });
      } else if (slice.kind == SliceKind::narrow) {
        write_columns(a, at.row, slice, slice.base, narrow.data() + at.narrow);
      } else if (slice.kind == SliceKind::wide) {
        write_columns(a, at.row, slice, I{0}, indices);
      }
      at.pass(slice);
    }
  });
}

#define SPARSA_INSTANTIATE(I) template struct Slices<I>;
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
