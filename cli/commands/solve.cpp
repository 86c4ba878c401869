#include <sparsa/prepared.hpp>
#include <sparsa/toolbox/rowwise.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "iterating.hpp"
#include "number_types.hpp"

namespace sparsa::cli {
namespace {

template <Value T, Index I>
SolveStatus solve_system(const Solve& job, const Csr<T, I>& a, const Vector<T>& b,
                         Placement& placement, Report& report) {
  Solving solving(
      job, {a.rows(), a.cols(), !job.method && is_hermitian(a), signs_of(diagonal(a).to_vector())});
  Vector<T> x;
  placement.run("solving", iterating_on(a), [&](Device device) {
    const Csr<T, I> copy = device.is_gpu() ? a.to(device) : Csr<T, I>();
    const Csr<T, I>& matrix = device.is_gpu() ? copy : a;
    const Vector<T> right = b.to(device);
    const auto make_jacobi = [&](int block_size) { return block_jacobi(matrix, block_size); };
    const auto prepare_and_solve = [&] {
      const Prepared<T, I> prepared = prepare(matrix);
      const auto attempt = [&](SolveMethod method, const SolveOptions<T>& options) {
        x = Vector<T>(a.cols(), device);
        return solve(method, prepared, right, x, options);
      };
      solving.run<T>(device, true, make_jacobi, attempt);
    };
    placement.measure([&] { x = {}; }, prepare_and_solve);
  });
  save(job.output, x);
  report.add_shape("matrix", a.rows(), a.cols(), a.nnz());
  solving.add_to(report);
  return solving.result().status;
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
    return solve_system(job, matrix, right, placement, report);
  });
  placement.add_to(report);
  report.add_type(types.value);
  report.add_output(job.output);
  report.print(settings);
  return exit_for(status);
}

}  // namespace sparsa::cli
