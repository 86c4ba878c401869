// `solve` on distributed operands.

#include <sparsa/mpi.hpp>
#include <sparsa/toolbox/rowwise.hpp>

#include "files.hpp"
#include "mpi/ranks.hpp"
#include "number_types.hpp"
#include "solve_system.hpp"

namespace sparsa::cli {
namespace {

/// In a rank's rows of a square matrix, the diagonal starts at the rank's first own column.
template <Value T, Index I>
MatrixTraits traits_of(const Solve& job, const FileHeader& file, const mpi::Csr<T, I>& a) {
  if (a.rows() != a.cols()) return {a.rows(), a.cols()};
  const std::int64_t offset = a.columns().own.first;
  const auto is_hermitian = [&] {
    const double difference = norm(a - a.adjoint());
    return difference == 0 ||
           is_rounding<T>(difference, norm(a.with_local(upper_triangle(a.local(), offset + 1))));
  };
  const mpi::Communicator& ranks = a.communicator();
  const DiagonalSigns own = signs_of(diagonal(a.local(), offset).to_vector());
  return {a.rows(),
          a.cols(),
          counts_as_hermitian(job, file, is_hermitian),
          {ranks.sum(own.positive), ranks.sum(own.negative), ranks.sum(own.invertible)}};
}

}  // namespace

Exit run(const Solve& job, const Settings& settings, const Ranks& ranks) {
  ranks.check_output(job.output);
  Placement placement(settings, job.repeat, ranks);
  mpi::MatrixFile a(ranks, job.a, read_progress(job.a));
  std::optional<mpi::MatrixFile> b;
  if (!job.b.empty()) {
    check_right_side(job, a.header(), b.emplace(ranks, job.b, read_progress(job.b)).header());
  }

  Report report;
  const NumberTypes types(settings, {a.header(), b ? b->header() : a.header()});
  const SolveStatus status = types.call([&]<class T, class I> {
    const auto matrix = a.read<mpi::Csr<T, I>>();
    const mpi::Partition& rows = matrix.row_parts();
    const auto right = b ? b->read<mpi::Vector<T>>(rows) : mpi::Vector<T>(rows, T(1));
    // Launchers give a rank no terminal, and a line of progress would cost a sum each iteration.
    return solve_system(job, traits_of(job, a.header(), matrix), matrix, right, false, placement,
                        report);
  });
  placement.add_to(report);
  report.add_type(types.value);
  ranks.print(report, settings, job.output);
  return ranks.from_each(ranks.speaks() ? exit_for(status) : Exit()).front();
}

}  // namespace sparsa::cli
