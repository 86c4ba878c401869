// A kernel of your own on sparsa's views: it divides each row of a complex matrix by its
// diagonal entry, and records that entry's magnitude.

#include <cmath>
#include <complex>
#include <iostream>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <sparsa/sparsa.hpp>

using Value = std::complex<double>;

// Views are passed by value, and sparsa::Complex does the arithmetic that std::complex cannot here.
__global__ void divide_by_diagonal(sparsa::CsrView<Value> a, sparsa::VectorView<double> size) {
  const int row = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (row >= a.rows()) return;
  sparsa::Complex<double> diagonal = 1;
  for (int k = a.offsets()[row]; k < a.offsets()[row + 1]; ++k) {
    if (a.indices()[k] == row) diagonal = a.values()[k];
  }
  for (int k = a.offsets()[row]; k < a.offsets()[row + 1]; ++k) {
    a.values()[k] = a.values()[k] / diagonal;
  }
  size[row] = abs(diagonal);
}

int main() {
  if (sparsa::gpu_count() == 0) {
    std::cout << "skipped: " << sparsa::why_no_gpu() << '\n';
    return 77;
  }
  const sparsa::Device gpu = sparsa::Device::gpu();  // On the default stream, as the kernel is.
  const sparsa::Coo<Value> triplets(2, 2, {0, 0, 1}, {0, 1, 1}, {{0, 2}, {4, 0}, {3, 4}}, gpu);
  sparsa::Csr<Value> a = to_csr(triplets);
  sparsa::Vector<double> size(a.rows(), gpu);

  divide_by_diagonal<<<1, 32>>>(a, size);

  const Value corner = to_dense(a)(0, 1);
  std::cout << "A(0, 1) = " << corner << ", and the magnitudes add up to " << sum(size) << '\n';
  return std::abs(corner - Value(0, -2)) + std::abs(sum(size) - 7) < 1e-12 ? 0 : 1;
}
