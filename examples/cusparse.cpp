// A sparsa matrix handed to cuSPARSE without a copy: cuSPARSE solves a triangular system, and
// sparsa checks the residual.

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <stdexcept>

#include <cusparse.h>

#include <sparsa/sparsa.hpp>

namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

sparsa::Vector<double> solve_lower(const sparsa::Csr<double>& a, const sparsa::Vector<double>& b) {
  sparsa::Vector<double> x(a.cols(), a.device());

  // On the matrix's stream, cuSPARSE's work is ordered with sparsa's.
  cusparseHandle_t handle = nullptr;
  check(cusparseCreate(&handle));
  check(cusparseSetStream(handle, static_cast<cudaStream_t>(a.device().stream())));

  // The descriptors point at sparsa's own arrays.
  cusparseSpMatDescr_t matrix = nullptr;
  cusparseConstDnVecDescr_t input = nullptr;
  cusparseDnVecDescr_t output = nullptr;
  check(cusparseCreateCsr(&matrix, a.rows(), a.cols(), a.nnz(), const_cast<int*>(a.offsets()),
                          const_cast<int*>(a.indices()), const_cast<double*>(a.values()),
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                          CUDA_R_64F));
  check(cusparseCreateConstDnVec(&input, b.size(), b.data(), CUDA_R_64F));
  check(cusparseCreateDnVec(&output, x.size(), x.data(), CUDA_R_64F));
  cusparseFillMode_t lower = CUSPARSE_FILL_MODE_LOWER;
  check(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &lower, sizeof(lower)));

  cusparseSpSVDescr_t solver = nullptr;
  check(cusparseSpSV_createDescr(&solver));
  const double one = 1;
  const auto step = [&](auto routine, auto... workspace) {
    check(routine(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, input, output, CUDA_R_64F,
                  CUSPARSE_SPSV_ALG_DEFAULT, solver, workspace...));
  };
  std::size_t bytes = 0;
  step(cusparseSpSV_bufferSize, &bytes);
  sparsa::Buffer<std::byte> workspace(static_cast<std::int64_t>(bytes), a.device());
  step(cusparseSpSV_analysis, workspace.data());
  step(cusparseSpSV_solve);
  a.device().synchronize();

  check(cusparseSpSV_destroyDescr(solver));
  check(cusparseDestroyDnVec(output));
  check(cusparseDestroyDnVec(input));
  check(cusparseDestroySpMat(matrix));
  check(cusparseDestroy(handle));
  return x;
}

}  // namespace

int main() {
  if (sparsa::gpu_count() == 0) {
    std::cout << "skipped: " << sparsa::why_no_gpu() << '\n';
    return 77;
  }
  const sparsa::Device gpu = sparsa::Device::gpu();
  const sparsa::Coo<double> triplets(3, 3, {0, 1, 1, 2, 2}, {0, 0, 1, 1, 2}, {2, 1, 4, 3, 5}, gpu);
  const sparsa::Csr<double> a = to_csr(triplets);
  const sparsa::Vector<double> b({2, 9, 21}, gpu);

  const double residual = norm(b - a * solve_lower(a, b));
  std::cout << "residual: " << residual << '\n';
  return residual < 1e-12 ? 0 : 1;
}
