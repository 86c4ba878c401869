#include <algorithm>

#include <fmt/core.h>

#include <sparsa/error.hpp>
#include <sparsa/prepared.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "iterating.hpp"
#include "number_types.hpp"

namespace sparsa::cli {
namespace {

constexpr std::int64_t usual_count = 6;

[[noreturn]] void refuse(const Eigs& job, const char* fault) {
  throw InvalidArgument(fmt::format("{} {}", job.a.string(), fault));
}

void add_pairs(Report& report, const std::vector<double>& values,
               const std::vector<double>& residuals, int digits) {
  for (std::size_t k = 0; k < values.size(); ++k) {
    report.add(
        fmt::format("eigenvalue {}", k + 1),
        fmt::format("{:< {}.{}g}  residual {:.1e}", values[k], digits + 7, digits, residuals[k]));
  }
  report.add({{"values", values}, {"residuals", residuals}});
}

template <Value T, Index I>
SolveStatus find_pairs(const Eigs& job, const Csr<T, I>& a, Placement& placement, Report& report) {
  if (!std::isfinite(norm(a))) refuse(job, "has NaN or infinity, or a norm that overflows");
  if (!is_hermitian(a)) refuse(job, "is not Hermitian (symmetric, if real), as eigs needs");
  EigenOptions<T> options{
      .count = job.count.value_or(std::clamp<std::int64_t>(a.rows(), 1, usual_count)),
      .which = job.which,
      .max_iterations = job.max_iterations};
  options.rtol = job.rtol.value_or(options.rtol);
  Eigenpairs<T> pairs{};
  placement.run("finding eigenpairs", iterating_on(a), [&](Device device) {
    const auto prepared = device.is_gpu() ? prepare(a.to(device)) : prepare(a);
    options.callback = progress_line("lanczos", options.rtol);
    placement.measure([&] { pairs = {}; }, [&] { pairs = lanczos(prepared, options); });
    options.callback = {};
  });
  save(job.output, pairs.vectors);
  report.add_shape("matrix", a.rows(), a.cols(), a.nnz());
  add_pairs(report, pairs.values, pairs.residuals,
            std::min(std::numeric_limits<Real<T>>::digits10, 12));
  add_status(report, pairs.status, pairs.iterations);
  return pairs.status;
}

}  // namespace

Exit run(const Eigs& job, const Settings& settings) {
  if (!job.output.empty()) check_writable(job.output);
  Placement placement(settings, {});
  MatrixFile file = open_matrix(job.a);
  if (file.header().rows != file.header().cols) refuse(job, "is not square, as eigs needs");

  Report report;
  const NumberTypes types(settings, {file.header()});
  const SolveStatus status = types.call(
      [&]<class T, class I> { return find_pairs(job, file.read<Csr<T, I>>(), placement, report); });
  placement.add_to(report);
  report.add_type(types.value);
  report.add_output(job.output);
  report.print(settings);
  return exit_for(status);
}

}  // namespace sparsa::cli
