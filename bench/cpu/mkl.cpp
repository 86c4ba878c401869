#include <complex>
#include <memory>
#include <stdexcept>
#include <string>

#define MKL_Complex16 std::complex<double>
#include <mkl_service.h>
#include <mkl_spblas.h>

#include "cpu/peer.hpp"

namespace sparsa::bench {
namespace {

using Handle = std::shared_ptr<sparse_matrix>;

void check(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) {
    throw std::runtime_error("MKL failed with status " + std::to_string(status));
  }
}

/// Owns what `create(&handle)` makes.
template <class Create>
Handle made_by(Create create) {
  sparse_matrix_t handle = nullptr;
  check(create(&handle));
  return {handle, mkl_sparse_destroy};
}

template <Value T, class ForReal, class ForComplex>
auto by_type(ForReal for_real, ForComplex for_complex) {
  return std::get<ComplexValue<T>>(std::pair(for_real, for_complex));
}

/// MKL takes its inputs as writable, though it only reads them here.
template <class Element>
Element* writable(const Element* array) {
  return const_cast<Element*>(array);
}

template <Value T>
Handle wrap(const Csr<T>& a) {
  return made_by([&](sparse_matrix_t* handle) {
    return by_type<T>(mkl_sparse_d_create_csr, mkl_sparse_z_create_csr)(
        handle, SPARSE_INDEX_BASE_ZERO, a.rows(), a.cols(), writable(a.offsets()),
        writable(a.offsets() + 1), writable(a.indices()), writable(a.values()));
  });
}

template <Value T>
void finish(const Handle& c, bool sorted, Csr<T>* copy) {
  if (!sorted) check(mkl_sparse_order(c.get()));
  if (copy == nullptr) return;
  sparse_index_base_t base{};
  int rows = 0;
  int cols = 0;
  int* starts = nullptr;
  int* ends = nullptr;
  int* indices = nullptr;
  T* values = nullptr;
  check(by_type<T>(mkl_sparse_d_export_csr, mkl_sparse_z_export_csr)(
      c.get(), &base, &rows, &cols, &starts, &ends, &indices, &values));
  *copy = {CsrView<const T>(rows, cols, ends[rows - 1], starts, indices, values), Device::cpu()};
}

Handle converted(const Handle& a, sparse_operation_t operation) {
  return made_by([&](sparse_matrix_t* c) { return mkl_sparse_convert_csr(a.get(), operation, c); });
}

template <Value T>
Run<Csr<T>> product(const Csr<T>& a, const Csr<T>& b) {
  return [left = wrap(a), right = wrap(b)](Csr<T>* copy) {
    const Handle result = made_by([&](sparse_matrix_t* c) {
      return mkl_sparse_spmm(SPARSE_OPERATION_NON_TRANSPOSE, left.get(), right.get(), c);
    });
    finish(result, false, copy);
  };
}

template <Value T>
Run<Csr<T>> transpose(const Csr<T>& a) {
  return [handle = wrap(a)](Csr<T>* copy) {
    finish(converted(handle, SPARSE_OPERATION_TRANSPOSE), true, copy);
  };
}

template <Value T>
Run<Csr<T>> from_triplets(const Coo<T>& a) {
  const Handle triplets = made_by([&](sparse_matrix_t* handle) {
    return by_type<T>(mkl_sparse_d_create_coo, mkl_sparse_z_create_coo)(
        handle, SPARSE_INDEX_BASE_ZERO, a.rows(), a.cols(), a.nnz(), writable(a.row_indices()),
        writable(a.col_indices()), writable(a.values()));
  });
  return [triplets](Csr<T>* copy) {
    finish(converted(triplets, SPARSE_OPERATION_NON_TRANSPOSE), false, copy);
  };
}

/// Has MKL inspect the matrix for as many calls as could ever pay.
template <Value T>
Run<Dense<T>> inspected(const Handle& a, std::int64_t rows, const Dense<T>& x) {
  constexpr auto plain = SPARSE_OPERATION_NON_TRANSPOSE;
  constexpr auto layout = SPARSE_LAYOUT_ROW_MAJOR;
  constexpr matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, {}, {}};
  constexpr int calls = 1'000'000;
  const auto columns = static_cast<int>(x.cols());
  const sparse_status_t hinted =
      columns == 1 ? mkl_sparse_set_mv_hint(a.get(), plain, general, calls)
                   : mkl_sparse_set_mm_hint(a.get(), plain, general, layout, columns, calls);
  if (hinted != SPARSE_STATUS_NOT_SUPPORTED) check(hinted);
  check(mkl_sparse_optimize(a.get()));
  return [=, &x, y = std::make_shared<Dense<T>>(rows, columns)](Dense<T>* copy) {
    check(columns == 1 ? by_type<T>(mkl_sparse_d_mv, mkl_sparse_z_mv)(plain, 1, a.get(), general,
                                                                      x.data(), 0, y->data())
                       : by_type<T>(mkl_sparse_d_mm, mkl_sparse_z_mm)(
                             plain, 1, a.get(), general, layout, x.data(), columns, columns, 0,
                             y->data(), columns));
    if (copy != nullptr) *copy = y->clone();
  };
}

template <Value T>
Run<Dense<T>> multiply(const Csr<T>& a, const Dense<T>& x) {
  return inspected(wrap(a), a.rows(), x);
}

template <Value T>
Run<Dense<T>> multiply_blocks(const Bsr<T>& a, const Dense<T>& x) {
  const Handle blocks = made_by([&](sparse_matrix_t* handle) {
    return by_type<T>(mkl_sparse_d_create_bsr, mkl_sparse_z_create_bsr)(
        handle, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_ROW_MAJOR, a.block_rows(), a.block_cols(),
        a.block_shape().rows, writable(a.offsets()), writable(a.offsets() + 1),
        writable(a.indices()), writable(a.values()));
  });
  return inspected(blocks, a.rows(), x);
}

}  // namespace

template <Value T>
Peer<T> mkl_peer() {
  mkl_set_threading_layer(MKL_THREADING_GNU);  // The threads that sparsa uses.
  mkl_set_dynamic(0);
  mkl_set_num_threads(cpu_threads());
  return {"MKL", product<T>, transpose<T>, from_triplets<T>, multiply<T>, multiply_blocks<T>};
}

template Peer<double> mkl_peer();
template Peer<std::complex<double>> mkl_peer();

}  // namespace sparsa::bench
