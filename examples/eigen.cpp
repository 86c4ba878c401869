// Eigen in and out: multiplies Eigen's matrices where they lie, and then on the best device.

#include <iostream>

#include <sparsa/eigen.hpp>
#include <sparsa/sparsa.hpp>

int main() {
  const int n = 100;
  Eigen::SparseMatrix<double> laplacian(n, n);
  for (int i = 0; i < n; ++i) {
    laplacian.insert(i, i) = 2;
    if (i > 0) laplacian.insert(i, i - 1) = laplacian.insert(i - 1, i) = -1;
  }
  laplacian.makeCompressed();
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(n, 0, 1);
  Eigen::VectorXd y(n);

  // Views copy nothing: this reads Eigen's arrays and writes into y.
  const auto a = sparsa::from_eigen(laplacian);
  sparsa::from_eigen(y) = 2 * a * sparsa::from_eigen(x);

  // An owner is a copy on a device, and to_eigen brings a result back.
  const sparsa::Csc<double> uploaded(a, sparsa::Device::best());
  const Eigen::SparseMatrix<double> square = sparsa::to_eigen(uploaded * uploaded);

  const double error = (y - 2 * laplacian * x).norm() + (square - laplacian * laplacian).norm();
  std::cout << "distance from Eigen's own answers: " << error << '\n';
  return error < 1e-12 ? 0 : 1;
}
