#include <memory>
#include <vector>

#include <Eigen/SparseCore>

#include <sparsa/spgemm.hpp>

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

/// Eigen multiplies sparse matrices and sorts triplets on one thread. Against many threads, it
/// would spend minutes on the large matrices to come last.
bool is_hopeless(std::int64_t steps) { return steps * cpu_threads() > 64'000'000; }

template <Value T>
Run<Csr<T>> product(const Csr<T>& a, const Csr<T>& b) {
  if (is_hopeless(count_products(a, b))) return {};
  return [&](Csr<T>* copy) { finish<T>(wrap(a) * wrap(b), copy); };
}

template <Value T>
Run<Csr<T>> transpose(const Csr<T>& a) {
  return [&](Csr<T>* copy) { finish<T>(wrap(a).transpose(), copy); };
}

template <Value T>
Run<Csr<T>> from_triplets(const Coo<T>& a) {
  if (is_hopeless(a.nnz())) return {};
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

template <Value T, class Operand>
Run<Dense<T>> multiply_as(const Csr<T>& a, const Dense<T>& x) {
  return [&, y = std::make_shared<Dense<T>>(a.rows(), x.cols())](Dense<T>* copy) {
    Eigen::Map<Operand>(y->data(), y->rows(), y->cols()).noalias() =
        wrap(a) * Eigen::Map<const Operand>(x.data(), x.rows(), x.cols());
    if (copy != nullptr) *copy = y->clone();
  };
}

template <Value T>
Run<Dense<T>> multiply(const Csr<T>& a, const Dense<T>& x) {
  using Table = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return x.cols() == 1 ? multiply_as<T, Eigen::VectorX<T>>(a, x) : multiply_as<T, Table>(a, x);
}

}  // namespace

template <Value T>
Peer<T> eigen_peer() {
  return {"Eigen", product<T>, transpose<T>, from_triplets<T>, multiply<T>};
}

template Peer<double> eigen_peer();
template Peer<std::complex<double>> eigen_peer();

}  // namespace sparsa::bench
