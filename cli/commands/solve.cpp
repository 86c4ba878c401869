#include <sparsa/toolbox/rowwise.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "solve_system.hpp"

namespace sparsa::cli {
namespace {

template <Value T, Index I>
MatrixTraits traits_of(const Solve& job, const FileHeader& file, const Csr<T, I>& a) {
  return {a.rows(), a.cols(), counts_as_hermitian(job, file, [&] { return is_hermitian(a); }),
          signs_of(diagonal(a).to_vector())};
}

}  // namespace

Exit run(const Solve& job, const Settings& settings) {
  if (!job.output.empty()) check_writable(job.output);
  Placement placement(settings, job.repeat);
  MatrixFile a = open_matrix(job.a);
  std::optional<MatrixFile> b;
  if (!job.b.empty()) check_right_side(job, a.header(), b.emplace(open_matrix(job.b)).header());

  Report report;
  const NumberTypes types(settings, {a.header(), b ? b->header() : a.header()});
  const SolveStatus status = types.call([&]<class T, class I> {
    const auto matrix = a.read<Csr<T, I>>();
    const auto right = b ? b->read<Vector<T>>() : Vector<T>(matrix.rows(), 1);
    return solve_system(job, traits_of(job, a.header(), matrix), matrix, right, true, placement,
                        report);
  });
  placement.add_to(report);
  report.add_type(types.value);
  report.add_output(job.output);
  report.print(settings);
  return exit_for(status);
}

}  // namespace sparsa::cli
