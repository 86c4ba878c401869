// Seeded test matrices. The parts of their values have magnitudes in [0.5, 1.5) and either sign, so
// that no lost or doubled term can hide within a tolerance.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "support/reference.hpp"

namespace sparsa::test {

/// The whole numbers from `min` to `max`, both included.
struct Between {
  std::int64_t min;
  std::int64_t max;
};

using Grid = std::array<std::int64_t, 3>;

class Generator {
 public:
  explicit Generator(std::uint64_t seed = 1) : engine_(seed) {}

  std::int64_t integer(Between range);
  Scalar value();
  /// `count` different numbers below `limit`, ascending.
  std::vector<std::int64_t> sample(std::int64_t count, std::int64_t limit);

  /// In any order, and with duplicates where chance has them.
  std::vector<Triplet> triplets(std::int64_t rows, std::int64_t cols, std::int64_t count);

  /// Uniformly scattered columns. Lengths are cut to the number of columns.
  Reference rows_of_lengths(const std::vector<std::int64_t>& lengths, std::int64_t cols);
  Reference scattered(std::int64_t rows, std::int64_t cols, Between row_length);
  Reference full(std::int64_t rows, std::int64_t cols);
  /// A few rows and columns have most of the entries.
  Reference power_law(std::int64_t size, std::int64_t entries);
  /// The diagonal, one full row and one full column.
  Reference arrow(std::int64_t size);

  /// Each point of a grid and its neighbours along the axes: 3, 5 or 7 entries a row.
  Reference star_stencil(Grid grid);
  /// Each point of a grid and the cube around it: 27 entries a row for a radius of 1.
  Reference box_stencil(Grid grid, std::int64_t radius = 1);
  /// Gives each node of a square `mesh` several unknowns, so that its entries become full blocks.
  Reference with_unknowns(const Reference& mesh, Between unknowns);

  /// Loses about one entry in `one_in`.
  Reference thinned(const Reference& a, std::int64_t one_in);
  Reference with_rows_shuffled(const Reference& a);
  /// The same rows among more columns. The last column stays the last.
  Reference with_columns_spread(Reference a, std::int64_t cols);
  Reference with_new_values(Reference a);

 private:
  Reference stencil(Grid grid, std::int64_t radius, std::int64_t most_steps);

  std::mt19937_64 engine_;
};

Reference block_diagonal(const std::vector<Reference>& blocks);

/// The same pattern, with one value throughout.
Reference filled(Reference a, Scalar value);

}  // namespace sparsa::test
