// cuSPARSE's conversions. As in sparsa, results and workspaces come from the pool, on the clock.
#pragma once

#include <utility>

#include "gpu/cusparse_dense.hpp"

namespace sparsa::bench {

template <Value T>
struct CsrArrays {
  Buffer<int> offsets;
  Buffer<int> indices;
  Buffer<T> values;

  CsrArrays(std::int64_t rows, std::int64_t nnz)
      : offsets(rows + 1, Device::gpu()), indices(nnz, Device::gpu()), values(nnz, Device::gpu()) {}

  Csr<T> finish(std::int64_t cols) {
    const std::int64_t rows = offsets.size() - 1;
    return {unchecked, rows, cols, std::move(offsets), std::move(indices), std::move(values)};
  }
};

template <Value T>
Csr<T> peer_transpose(const Csr<T>& a) {
  CsrArrays<T> t(a.cols(), a.nnz());
  const auto call = [&](auto routine, auto last) {
    check(routine(handle(), a.rows(), a.cols(), a.nnz(), a.values(), a.offsets(), a.indices(),
                  t.values.data(), t.offsets.data(), t.indices.data(), value_code<T>,
                  CUSPARSE_ACTION_NUMERIC, from_zero, CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  call(cusparseCsr2cscEx2, workspace(bytes).data());
  return t.finish(a.rows());
}

/// Does not look for duplicates, as sparsa has to.
template <Value T>
Csr<T> peer_compress(const Coo<T>& a) {
  const Device gpu = a.device();
  CsrArrays<T> c(a.rows(), a.nnz());
  Buffer<int> rows(a.row_indices(), a.nnz(), gpu, gpu);
  copy(a.col_indices(), gpu, c.indices.data(), gpu, a.nnz());
  Buffer<int> order(a.nnz(), gpu);
  check(cusparseCreateIdentityPermutation(handle(), a.nnz(), order.data()));
  std::size_t bytes = 0;
  check(cusparseXcoosort_bufferSizeExt(handle(), a.rows(), a.cols(), a.nnz(), rows.data(),
                                       c.indices.data(), &bytes));
  check(cusparseXcoosortByRow(handle(), a.rows(), a.cols(), a.nnz(), rows.data(), c.indices.data(),
                              order.data(), workspace(bytes).data()));
  check(cusparseXcoo2csr(handle(), rows.data(), a.nnz(), a.rows(), c.offsets.data(), from_zero));

  cusparseSpVecDescr_t made = nullptr;
  check(cusparseCreateSpVec(&made, a.nnz(), a.nnz(), order.data(), c.values.data(), int_code,
                            from_zero, value_code<T>));
  const Descriptor<cusparseSpVecDescr_t, cusparseDestroySpVec> sorted(made);
  check(cusparseGather(handle(), describe_vector(a.values(), a.nnz()).get(), sorted.get()));
  return c.finish(a.cols());
}

/// cuSPARSE has one routine for square blocks and one for any.
enum class BlockRoutine : std::uint8_t { square, general };

template <Value T>
Bsr<T> peer_to_bsr(const Csr<T>& a, int side, BlockRoutine routine) {
  const auto call = [&](auto function, auto... rest) {
    check(
        function(handle(), CUSPARSE_DIRECTION_ROW, a.rows(), a.cols(), general_matrix(), rest...));
  };
  Buffer<int> offsets(a.rows() / side + 1, a.device());
  Buffer<std::byte> space;
  int blocks = 0;
  if (routine == BlockRoutine::square) {
    call(cusparseXcsr2bsrNnz, a.offsets(), a.indices(), side, general_matrix(), offsets.data(),
         &blocks);
  } else {
    int bytes = 0;
    call(routine_for<T>(cusparseScsr2gebsr_bufferSize, cusparseDcsr2gebsr_bufferSize,
                        cusparseCcsr2gebsr_bufferSize, cusparseZcsr2gebsr_bufferSize),
         raw(a.values()), a.offsets(), a.indices(), side, side, &bytes);
    space = workspace(bytes);
    call(cusparseXcsr2gebsrNnz, a.offsets(), a.indices(), general_matrix(), offsets.data(), side,
         side, &blocks, space.data());
  }
  Buffer<int> indices(blocks, a.device());
  Buffer<T> values(indices.size() * side * side, a.device());
  if (routine == BlockRoutine::square) {
    call(routine_for<T>(cusparseScsr2bsr, cusparseDcsr2bsr, cusparseCcsr2bsr, cusparseZcsr2bsr),
         raw(a.values()), a.offsets(), a.indices(), side, general_matrix(), raw(values.data()),
         offsets.data(), indices.data());
  } else {
    call(routine_for<T>(cusparseScsr2gebsr, cusparseDcsr2gebsr, cusparseCcsr2gebsr,
                        cusparseZcsr2gebsr),
         raw(a.values()), a.offsets(), a.indices(), general_matrix(), raw(values.data()),
         offsets.data(), indices.data(), side, side, space.data());
  }
  return {unchecked,          a.rows(),           a.cols(),         {side, side},
          std::move(offsets), std::move(indices), std::move(values)};
}

template <Value T>
Csr<T> peer_from_bsr(const Bsr<T>& a, BlockRoutine routine) {
  CsrArrays<T> c(a.rows(), a.nnz());
  const auto call = [&](auto function, auto... sides) {
    check(function(handle(), CUSPARSE_DIRECTION_ROW, a.block_rows(), a.block_cols(),
                   general_matrix(), raw(a.values()), a.offsets(), a.indices(), sides...,
                   general_matrix(), raw(c.values.data()), c.offsets.data(), c.indices.data()));
  };
  const int side = a.block_shape().rows;
  if (routine == BlockRoutine::square) {
    call(routine_for<T>(cusparseSbsr2csr, cusparseDbsr2csr, cusparseCbsr2csr, cusparseZbsr2csr),
         side);
  } else {
    call(routine_for<T>(cusparseSgebsr2csr, cusparseDgebsr2csr, cusparseCgebsr2csr,
                        cusparseZgebsr2csr),
         side, side);
  }
  return c.finish(a.cols());
}

template <Value T>
void peer_to_dense(const Csr<T>& a, Dense<T>& target) {
  const SparseDescriptor from = describe(a.view());
  const DenseDescriptor to = describe(target.view());
  const auto call = [&](auto routine, auto last) {
    check(routine(handle(), from.get(), to.get(), CUSPARSE_SPARSETODENSE_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSparseToDense_bufferSize, &bytes);
  call(cusparseSparseToDense, workspace(bytes).data());
}

template <Value T>
Csr<T> peer_from_dense(Dense<T>& a) {
  CsrArrays<T> c(a.rows(), 0);
  const DenseDescriptor from = describe(a.view());
  const SparseDescriptor to = describe(
      CsrView<T>(unchecked, a.rows(), a.cols(), 0, c.offsets.data(), nullptr, nullptr, a.device()));
  const auto call = [&](auto routine, auto last) {
    check(routine(handle(), from.get(), to.get(), CUSPARSE_DENSETOSPARSE_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseDenseToSparse_bufferSize, &bytes);
  auto space = workspace(bytes);
  call(cusparseDenseToSparse_analysis, space.data());
  std::int64_t size = 0;
  std::int64_t nnz = 0;
  check(cusparseSpMatGetSize(to.get(), &size, &size, &nnz));
  c.indices = {nnz, a.device()};
  c.values = {nnz, a.device()};
  check(cusparseCsrSetPointers(to.get(), c.offsets.data(), c.indices.data(), c.values.data()));
  call(cusparseDenseToSparse_convert, space.data());
  return c.finish(a.cols());
}

}  // namespace sparsa::bench
