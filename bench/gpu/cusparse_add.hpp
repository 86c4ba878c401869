// cuSPARSE's sum of two sparse matrices. The result and the workspace come from the pool.
#pragma once

#include <utility>

#include "gpu/cusparse_dense.hpp"

namespace sparsa::bench {

template <Value T>
Csr<T> peer_add(T alpha, const Csr<T>& a, T beta, const Csr<T>& b) {
  Buffer<int> offsets(a.rows() + 1, a.device());
  Buffer<int> indices;
  Buffer<T> values;
  // The routines read a complex factor with the alignment of a vector.
  alignas(sizeof(T)) const T factors[] = {alpha, beta};
  const auto call = [&](auto routine, auto last) {
    check(routine(handle(), a.rows(), a.cols(), raw(&factors[0]), general_matrix(), a.nnz(),
                  raw(a.values()), a.offsets(), a.indices(), raw(&factors[1]), general_matrix(),
                  b.nnz(), raw(b.values()), b.offsets(), b.indices(), general_matrix(),
                  raw<T>(values.data()), offsets.data(), indices.data(), last));
  };
  std::size_t bytes = 0;
  call(routine_for<T>(cusparseScsrgeam2_bufferSizeExt, cusparseDcsrgeam2_bufferSizeExt,
                      cusparseCcsrgeam2_bufferSizeExt, cusparseZcsrgeam2_bufferSizeExt),
       &bytes);
  Buffer<std::byte> space = workspace(bytes);
  int nnz = 0;
  check(cusparseXcsrgeam2Nnz(handle(), a.rows(), a.cols(), general_matrix(), a.nnz(), a.offsets(),
                             a.indices(), general_matrix(), b.nnz(), b.offsets(), b.indices(),
                             general_matrix(), offsets.data(), &nnz, space.data()));
  indices = {nnz, a.device()};
  values = {nnz, a.device()};
  call(routine_for<T>(cusparseScsrgeam2, cusparseDcsrgeam2, cusparseCcsrgeam2, cusparseZcsrgeam2),
       space.data());
  return {unchecked, a.rows(), a.cols(), std::move(offsets), std::move(indices), std::move(values)};
}

}  // namespace sparsa::bench
