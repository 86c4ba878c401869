// Each rank makes its own rows of a matrix. All then solve a system with it, on their GPUs if they
// have any. Start it with `mpirun -n 4`.

#include <algorithm>
#include <cstdio>
#include <vector>

#include <sparsa/mpi.hpp>

using namespace sparsa;

int main() {
  const mpi::Session session;
  const mpi::Communicator ranks(MPI_COMM_WORLD);
  const Device device = ranks.best_device();

  // A chain of springs, with global indices.
  constexpr std::int64_t size = 1000;
  const mpi::Window own = mpi::Partition::even(ranks, size).own();
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> cols;
  std::vector<double> values;
  for (std::int64_t i = own.first; i < own.last; ++i) {
    for (std::int64_t j = std::max<std::int64_t>(i - 1, 0); j < std::min(i + 2, size); ++j) {
      rows.push_back(i);
      cols.push_back(j);
      values.push_back(i == j ? 2.5 : -1);
    }
  }
  const Coo<double, std::int64_t> triplets(size, size, rows, cols, values);
  const mpi::Csr<double> a(ranks, triplets, device);

  const mpi::Csr<double> squared = a * a;
  const mpi::Vector<double> b(a.row_parts(), 1.0, device);
  mpi::Vector<double> x;
  const SolveResult result = cg(prepare(squared), b, x, {.preconditioner = jacobi(squared)});

  const double residual = norm(b - a * (a * x)) / norm(b);
  if (ranks.rank() == 0)
    std::printf("%ld iterations, residual %.1e\n", result.iterations, residual);
  return residual < 1e-7 ? 0 : 1;
}
