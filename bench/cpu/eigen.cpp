#include <vector>

#include <Eigen/SparseCore>

#include "cpu/peer.hpp"

namespace sparsa::bench {
namespace {

template <Value T>
using Matrix = Eigen::SparseMatrix<T, Eigen::RowMajor>;

template <Value T>
Eigen::Map<const Matrix<T>> wrap(const Csr<T>& a) {
  return {a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(), a.values()};
}

template <Value T>
void finish(const Matrix<T>& c, Csr<T>* copy) {
  if (copy == nullptr) return;
  *copy = {CsrView<const T>(c.rows(), c.cols(), c.nonZeros(), c.outerIndexPtr(), c.innerIndexPtr(),
                            c.valuePtr()),
           Device::cpu()};
}

template <Value T>
Run<T> product(const Csr<T>& a, const Csr<T>& b) {
  return [&](Csr<T>* copy) { finish<T>(wrap(a) * wrap(b), copy); };
}

template <Value T>
Run<T> transpose(const Csr<T>& a) {
  return [&](Csr<T>* copy) { finish<T>(wrap(a).transpose(), copy); };
}

template <Value T>
Run<T> from_triplets(const Coo<T>& a) {
  std::vector<Eigen::Triplet<T>> triplets(a.nnz());
  for (std::int64_t k = 0; k < a.nnz(); ++k) {
    triplets[k] = {a.row_indices()[k], a.col_indices()[k], a.values()[k]};
  }
  return [&a, triplets = std::move(triplets)](Csr<T>* copy) {
    Matrix<T> c(a.rows(), a.cols());
    c.setFromTriplets(triplets.begin(), triplets.end());
    finish(c, copy);
  };
}

}  // namespace

template <Value T>
Peer<T> eigen_peer() {
  return {"Eigen", product<T>, transpose<T>, from_triplets<T>};
}

template Peer<double> eigen_peer();
template Peer<std::complex<double>> eigen_peer();

}  // namespace sparsa::bench
