#include "support/generate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace sparsa::test {

using std::int64_t;

int64_t Generator::integer(Between range) {
  return std::uniform_int_distribution(range.min, range.max)(engine_);
}

Scalar Generator::value() {
  const auto part = [&] {
    const double x = std::uniform_real_distribution(-1.0, 1.0)(engine_);
    return x + std::copysign(0.5, x);
  };
  return {part(), part()};
}

std::vector<int64_t> Generator::sample(int64_t count, int64_t limit) {
  std::set<int64_t> chosen;  // Floyd's method: one draw for each number.
  for (int64_t top = limit - count; top < limit; ++top) {
    if (!chosen.insert(integer({0, top})).second) chosen.insert(top);
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<Triplet> Generator::triplets(int64_t rows, int64_t cols, int64_t count) {
  std::vector<Triplet> result(count);
  for (Triplet& entry : result) entry = {integer({0, rows - 1}), integer({0, cols - 1}), value()};
  return result;
}

Reference Generator::rows_of_lengths(const std::vector<int64_t>& lengths, int64_t cols) {
  std::vector<Triplet> entries;
  for (int64_t row = 0; row < std::ssize(lengths); ++row) {
    for (const int64_t col : sample(std::min(lengths[row], cols), cols)) {
      entries.push_back({row, col, value()});
    }
  }
  return from_triplets(std::ssize(lengths), cols, std::move(entries));
}

Reference Generator::scattered(int64_t rows, int64_t cols, Between row_length) {
  std::vector<int64_t> lengths(rows);
  for (int64_t& length : lengths) length = integer(row_length);
  return rows_of_lengths(lengths, cols);
}

Reference Generator::full(int64_t rows, int64_t cols) {
  return scattered(rows, cols, {cols, cols});
}

Reference Generator::power_law(int64_t size, int64_t entries) {
  const auto skewed = [&] { return integer({0, integer({0, integer({0, size - 1})})}); };
  std::vector<Triplet> drawn(entries);
  for (Triplet& entry : drawn) entry = {skewed(), skewed(), 1};
  return with_new_values(from_triplets(size, size, std::move(drawn)));
}

Reference Generator::arrow(int64_t size) {
  std::vector<Triplet> entries;
  for (int64_t i = 0; i < size; ++i) {
    entries.insert(entries.end(), {{i, i, 1}, {size / 3, i, 1}, {i, size / 2, 1}});
  }
  return with_new_values(from_triplets(size, size, std::move(entries)));
}

Reference Generator::stencil(Grid grid, int64_t radius, int64_t most_steps) {
  const int64_t size = grid[0] * grid[1] * grid[2];
  const int64_t side = 2 * radius + 1;
  std::vector<Triplet> entries;
  for (int64_t point = 0; point < size; ++point) {
    for (int64_t corner = 0; corner < side * side * side; ++corner) {
      int64_t neighbour = point;
      int64_t steps = 0;
      bool inside = true;
      for (int64_t axis = 0, stride = 1, digit = 1; axis < 3; stride *= grid[axis++]) {
        const int64_t step = corner / digit % side - radius;
        const int64_t position = point / stride % grid[axis] + step;
        inside = inside && position >= 0 && position < grid[axis];
        neighbour += step * stride;
        steps += std::abs(step);
        digit *= side;
      }
      if (inside && steps <= most_steps) entries.push_back({point, neighbour, value()});
    }
  }
  return from_triplets(size, size, std::move(entries));
}

Reference Generator::star_stencil(Grid grid) { return stencil(grid, 1, 1); }

Reference Generator::box_stencil(Grid grid, int64_t radius) {
  return stencil(grid, radius, 3 * radius);
}

Reference Generator::with_unknowns(const Reference& mesh, Between unknowns) {
  std::vector<int64_t> first{0};
  for (int64_t node = 0; node < mesh.rows; ++node) {
    first.push_back(first.back() + integer(unknowns));
  }
  std::vector<Triplet> entries;
  for (const Triplet& edge : triplets_of(mesh)) {
    for (int64_t i = first[edge.row]; i < first[edge.row + 1]; ++i) {
      for (int64_t j = first[edge.col]; j < first[edge.col + 1]; ++j) {
        entries.push_back({i, j, value()});
      }
    }
  }
  return from_triplets(first.back(), first.back(), std::move(entries));
}

Reference Generator::thinned(const Reference& a, int64_t one_in) {
  std::vector<Triplet> entries = triplets_of(a);
  std::erase_if(entries, [&](const Triplet&) { return integer({1, one_in}) == 1; });
  return from_triplets(a.rows, a.cols, std::move(entries));
}

Reference Generator::with_rows_shuffled(const Reference& a) {
  std::vector<int64_t> new_row(a.rows);
  std::iota(new_row.begin(), new_row.end(), 0);
  std::ranges::shuffle(new_row, engine_);
  std::vector<Triplet> entries = triplets_of(a);
  for (Triplet& entry : entries) entry.row = new_row[entry.row];
  return from_triplets(a.rows, a.cols, std::move(entries));
}

Reference Generator::with_columns_spread(Reference a, int64_t cols) {
  std::vector<int64_t> new_col = sample(a.cols - 1, cols - 1);
  new_col.push_back(cols - 1);
  for (int64_t& col : a.indices) col = new_col[col];
  a.cols = cols;
  return a;
}

Reference Generator::with_new_values(Reference a) {
  for (Scalar& entry : a.values) entry = value();
  return a;
}

Reference block_diagonal(const std::vector<Reference>& blocks) {
  std::vector<Triplet> entries;
  int64_t rows = 0;
  int64_t cols = 0;
  for (const Reference& block : blocks) {
    for (const Triplet& entry : triplets_of(block)) {
      entries.push_back({rows + entry.row, cols + entry.col, entry.value});
    }
    rows += block.rows;
    cols += block.cols;
  }
  return from_triplets(rows, cols, std::move(entries));
}

Reference filled(Reference a, Scalar value) {
  std::ranges::fill(a.values, value);
  return a;
}

}  // namespace sparsa::test
