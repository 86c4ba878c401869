// `solve` from the operands on the host to the report, in one process or on MPI's ranks.
#pragma once

#include <sparsa/prepared.hpp>

#include "files.hpp"
#include "iterating.hpp"

namespace sparsa::cli {

template <class Matrix, class Column>
SolveStatus solve_system(const Solve& job, const MatrixTraits& traits, const Matrix& a,
                         const Column& b, bool shows_progress, Placement& placement,
                         Report& report) {
  Solving solving(job, traits);
  Column x;
  placement.run("solving", iterating_on(a), [&](Device device) {
    const Matrix copy = device.is_gpu() ? a.to(device) : Matrix();
    const Matrix& matrix = device.is_gpu() ? copy : a;
    const Column right = b.to(device);
    const auto make_jacobi = [&](int block_size) { return block_jacobi(matrix, block_size); };
    const auto prepare_and_solve = [&] {
      const auto prepared = prepare(matrix);
      const auto attempt = [&](SolveMethod method, const auto& options) {
        x = {};
        return solve(method, prepared, right, x, options);
      };
      solving.run<typename Matrix::value_type>(device, shows_progress, make_jacobi, attempt);
    };
    placement.measure([&] { x = {}; }, prepare_and_solve);
  });
  save(job.output, x);
  report.add_shape("matrix", a.rows(), a.cols(), a.nnz());
  solving.add_to(report);
  return solving.result().status;
}

}  // namespace sparsa::cli
