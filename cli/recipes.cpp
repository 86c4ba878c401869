#include "recipes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <numeric>
#include <vector>

#include <sparsa/error.hpp>

namespace sparsa::cli {
namespace {

std::int64_t product(std::initializer_list<std::int64_t> factors) {
  std::int64_t result = 1;
  for (const std::int64_t factor : factors) {
    if (__builtin_mul_overflow(result, factor, &result)) {
      throw InvalidArgument("SIZE is too large: the matrix would have more than 2^63 entries");
    }
  }
  return result;
}

/// SplitMix64. The standard distributions differ from one library to the next.
class Random {
 public:
  explicit Random(std::initializer_list<std::int64_t> keys) {
    for (const std::int64_t key : keys) state_ = bits() ^ key;
  }

  /// In [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(bits() % limit); }
  /// The real part is in [0.5, 1.5), and the imaginary part in [-0.5, 0.5).
  std::complex<double> value() { return {fraction() + 0.5, fraction() - 0.5}; }

 private:
  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  std::uint64_t state_ = 0;
};

/// Points in a square or a cube. Neighbours are one step apart along one axis, or, with `corners`,
/// along any of them.
struct Grid {
  std::int64_t side;
  std::int64_t layers;
  bool corners;

  std::int64_t points() const { return product({side, side, layers}); }

  /// The ordered pairs of neighbours, each point being its own neighbour too.
  std::int64_t pairs() const {
    const std::int64_t most = product({points(), corners ? 27 : 7});
    if (corners) return (3 * side - 2) * (3 * side - 2) * (3 * layers - 2);
    return most - 4 * side * layers - 2 * side * side;
  }

  /// In ascending order.
  template <class Visit>
  void for_each_neighbour(std::int64_t point, Visit visit) const {
    const std::int64_t x = point % side;
    const std::int64_t y = point / side % side;
    const std::int64_t z = point / side / side;
    for (int dz = z > 0 ? -1 : 0; dz <= (z + 1 < layers ? 1 : 0); ++dz) {
      for (int dy = y > 0 ? -1 : 0; dy <= (y + 1 < side ? 1 : 0); ++dy) {
        for (int dx = x > 0 ? -1 : 0; dx <= (x + 1 < side ? 1 : 0); ++dx) {
          if (corners || dx * dx + dy * dy + dz * dz <= 1)
            visit(point + (dz * side + dy) * side + dx);
        }
      }
    }
  }
};

Recipe laplacian(Grid grid, double diagonal) {
  return {grid.points(), grid.pairs(), [=](const Emit& emit) {
            for (std::int64_t row = 0; row < grid.points(); ++row) {
              grid.for_each_neighbour(
                  row, [&](std::int64_t col) { emit(row, col, row == col ? diagonal : -1.0); });
            }
          }};
}

/// Hermitian, with a diagonal that outweighs the rest of its row.
Recipe finite_elements(Grid grid, std::int64_t unknowns, std::int64_t seed) {
  const std::int64_t rows = product({grid.points(), unknowns});
  const auto list_row = [=](std::int64_t row, const Emit& emit) {
    double diagonal = 1;
    grid.for_each_neighbour(row / unknowns, [&](std::int64_t node) {
      for (std::int64_t col = node * unknowns; col < (node + 1) * unknowns; ++col) {
        if (col == row) continue;
        const auto coupling = -Random({seed, std::min(row, col), std::max(row, col)}).value();
        emit(row, col, row < col ? coupling : std::conj(coupling));
        diagonal += std::abs(coupling.real()) + std::abs(coupling.imag());
      }
    });
    emit(row, row, diagonal);
  };
  return {rows, product({grid.pairs(), unknowns, unknowns}), [=](const Emit& emit) {
            for (std::int64_t row = 0; row < rows; ++row) list_row(row, emit);
          }};
}

Recipe uniform_graph(const Generate& job) {
  const std::int64_t edges = product({job.size, job.degree});
  return {job.size, edges, [=](const Emit& emit) {
            Random random({job.seed});
            for (std::int64_t edge = 0; edge < edges; ++edge) {
              const std::int64_t col = random.below(job.size);
              emit(edge / job.degree, col, random.value());
            }
          }};
}

/// Chung and Lu's model: the vertex of rank r gets edges in proportion to 1 / sqrt(r), so the share
/// of vertices with d edges falls as 1 / d^3. Ranks are shuffled.
Recipe power_law_graph(const Generate& job) {
  const std::int64_t edges = product({job.size, job.degree});
  return {job.size, edges, [=](const Emit& emit) {
            Random random({job.seed});
            std::vector<std::int64_t> by_rank(job.size);
            std::iota(by_rank.begin(), by_rank.end(), std::int64_t{0});
            for (std::int64_t k = 1; k < job.size; ++k) {
              std::swap(by_rank[k], by_rank[random.below(k + 1)]);
            }
            const auto vertex = [&] {
              const double root = random.fraction();
              return by_rank[static_cast<std::size_t>(root * root * static_cast<double>(job.size))];
            };
            for (std::int64_t edge = 0; edge < edges; ++edge) {
              const std::array ends{vertex(), vertex()};
              emit(ends[0], ends[1], random.value());
            }
          }};
}

}  // namespace

Recipe recipe_for(const Generate& job) {
  const std::int64_t n = job.size;
  switch (job.kind) {
    case Generate::Kind::stencil5:
      return laplacian({n, 1, false}, 4);
    case Generate::Kind::stencil7:
      return laplacian({n, n, false}, 6);
    case Generate::Kind::stencil27:
      return laplacian({n, n, true}, 26);
    case Generate::Kind::fem:
      return finite_elements({n, n, true}, job.unknowns, job.seed);
    case Generate::Kind::random:
      return uniform_graph(job);
    case Generate::Kind::powerlaw:
      break;
  }
  return power_law_graph(job);
}

}  // namespace sparsa::cli
