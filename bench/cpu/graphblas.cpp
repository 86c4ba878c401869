#include <complex>
#include <cstdlib>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

extern "C" {
#include <GraphBLAS.h>
}

#include <sparsa/builder.hpp>

#include "cpu/peer.hpp"

namespace sparsa::bench {
namespace {

using Handle = std::shared_ptr<GB_Matrix_opaque>;
using Indices = Buffer<GrB_Index>;

void check(GrB_Info status) {
  if (status != GrB_SUCCESS) {
    throw std::runtime_error("GraphBLAS failed with status " + std::to_string(status));
  }
}

template <class From, class To>
void convert(const From* from, std::int64_t count, To* to) {
#pragma omp parallel for
  for (std::int64_t k = 0; k < count; ++k) to[k] = static_cast<To>(from[k]);
}

Indices widened(const int* indices, std::int64_t count) {
  Indices wide(count, Device::cpu());
  convert(indices, count, wide.data());
  return wide;
}

template <Value T>
struct Api;

template <>
struct Api<double> {
  using Element = double;
  static constexpr auto build = GrB_Matrix_build_FP64;
  static constexpr auto export_arrays = GrB_Matrix_export_FP64;
  static GrB_Type type() { return GrB_FP64; }
  static GrB_BinaryOp plus() { return GrB_PLUS_FP64; }
  static GrB_Semiring plus_times() { return GrB_PLUS_TIMES_SEMIRING_FP64; }
};

template <>
struct Api<std::complex<double>> {
  using Element = GxB_FC64_t;
  static constexpr auto build = GxB_Matrix_build_FC64;
  static constexpr auto export_arrays = GxB_Matrix_export_FC64;
  static GrB_Type type() { return GxB_FC64; }
  static GrB_BinaryOp plus() { return GxB_PLUS_FC64; }
  static GrB_Semiring plus_times() { return GxB_PLUS_TIMES_FC64; }
};

Handle owning(GrB_Matrix matrix) {
  return {matrix, [](GrB_Matrix owned) { GrB_Matrix_free(&owned); }};
}

/// Has `fill(matrix)` write a new matrix, and waits until it is sorted.
template <Value T, class Fill>
Handle made_by(GrB_Index rows, GrB_Index cols, Fill fill) {
  GrB_Matrix matrix = nullptr;
  check(GrB_Matrix_new(&matrix, Api<T>::type(), rows, cols));
  Handle handle = owning(matrix);
  check(fill(matrix));
  check(GrB_Matrix_wait(matrix, GrB_MATERIALIZE));
  return handle;
}

template <Value T>
void finish(const Handle& c, Csr<T>* copy) {
  if (copy == nullptr) return;
  GrB_Index rows = 0;
  GrB_Index cols = 0;
  GrB_Index nnz = 0;
  check(GrB_Matrix_nrows(&rows, c.get()));
  check(GrB_Matrix_ncols(&cols, c.get()));
  check(GrB_Matrix_nvals(&nnz, c.get()));
  Indices offsets(rows + 1, Device::cpu());
  Indices indices(nnz, Device::cpu());
  CsrBuilder<T> builder(rows, cols, nnz);
  GrB_Index offset_count = offsets.size();
  check(Api<T>::export_arrays(offsets.data(), indices.data(),
                              reinterpret_cast<typename Api<T>::Element*>(builder.values()),
                              &offset_count, &nnz, &nnz, GrB_CSR_FORMAT, c.get()));
  convert(offsets.data(), offsets.size(), builder.offsets());
  convert(indices.data(), indices.size(), builder.indices());
  *copy = builder.finish();
}

/// The indices are widened beforehand.
template <Value T>
Run<Csr<T>> from_triplets(const Coo<T>& a) {
  return [&a, rows = std::make_shared<Indices>(widened(a.row_indices(), a.nnz())),
          cols = std::make_shared<Indices>(widened(a.col_indices(), a.nnz()))](Csr<T>* copy) {
    const auto build = [&](GrB_Matrix c) {
      return Api<T>::build(c, rows->data(), cols->data(),
                           reinterpret_cast<const typename Api<T>::Element*>(a.values()), a.nnz(),
                           Api<T>::plus());
    };
    finish(made_by<T>(a.rows(), a.cols(), build), copy);
  };
}

/// A copy in memory that GraphBLAS can take over.
template <class To, class From>
To* gift(const From* from, std::int64_t count) {
  auto* const to = static_cast<To*>(std::malloc(count * sizeof(To)));
  if (to == nullptr) throw std::bad_alloc();
  convert(from, count, to);
  return to;
}

template <Value T>
Handle imported(const Csr<T>& a) {
  return made_by<T>(a.rows(), a.cols(), [&](GrB_Matrix matrix) {
    auto* offsets = gift<GrB_Index>(a.offsets(), a.rows() + 1);
    auto* indices = gift<GrB_Index>(a.indices(), a.nnz());
    void* values = gift<T>(a.values(), a.nnz());
    return GxB_Matrix_pack_CSR(matrix, &offsets, &indices, &values,
                               (a.rows() + 1) * sizeof(GrB_Index), a.nnz() * sizeof(GrB_Index),
                               a.nnz() * sizeof(T), false, false, nullptr);
  });
}

template <Value T>
Handle imported(const Dense<T>& x) {
  return made_by<T>(x.rows(), x.cols(), [&](GrB_Matrix full) {
    void* elements = gift<T>(x.data(), x.size());
    return GxB_Matrix_pack_FullR(full, &elements, x.size() * sizeof(T), false, nullptr);
  });
}

template <Value T>
Run<Csr<T>> product(const Csr<T>& a, const Csr<T>& b) {
  return [&, left = imported(a), right = imported(b)](Csr<T>* copy) {
    const auto multiply = [&](GrB_Matrix c) {
      return GrB_mxm(c, nullptr, nullptr, Api<T>::plus_times(), left.get(), right.get(), nullptr);
    };
    finish(made_by<T>(a.rows(), b.cols(), multiply), copy);
  };
}

template <Value T>
Run<Csr<T>> transpose(const Csr<T>& a) {
  return [&a, handle = imported(a)](Csr<T>* copy) {
    const auto flip = [&](GrB_Matrix c) {
      return GrB_transpose(c, nullptr, nullptr, handle.get(), nullptr);
    };
    finish(made_by<T>(a.cols(), a.rows(), flip), copy);
  };
}

/// Y += A * X into a full Y, which GraphBLAS does in place, is its fastest form. Y is not even
/// cleared, so only the first run gives the product.
template <Value T>
Run<Dense<T>> multiply(const Csr<T>& a, const Dense<T>& x) {
  return [left = imported(a), right = imported(x),
          y = imported(Dense<T>(a.rows(), x.cols()))](Dense<T>* copy) {
    check(GrB_mxm(y.get(), nullptr, Api<T>::plus(), Api<T>::plus_times(), left.get(), right.get(),
                  nullptr));
    check(GrB_Matrix_wait(y.get(), GrB_MATERIALIZE));
    if (copy == nullptr) return;
    GrB_Index rows = 0;
    GrB_Index cols = 0;
    check(GrB_Matrix_nrows(&rows, y.get()));
    check(GrB_Matrix_ncols(&cols, y.get()));
    void* elements = nullptr;
    GrB_Index bytes = 0;
    check(GxB_Matrix_unpack_FullR(y.get(), &elements, &bytes, nullptr, nullptr));
    *copy = Dense<T>::uninitialized(rows, cols, Device::cpu(), Layout::row_major);
    convert(static_cast<const T*>(elements), copy->size(), copy->data());
    check(GxB_Matrix_pack_FullR(y.get(), &elements, bytes, false, nullptr));
  };
}

void start() {
  static const GrB_Info started = GrB_init(GrB_NONBLOCKING);
  check(started);
  check(GrB_Global_set_INT32(GrB_GLOBAL, cpu_threads(), static_cast<GrB_Field>(GxB_NTHREADS)));
}

}  // namespace

template <Value T>
Peer<T> graphblas_peer() {
  start();
  return {"GraphBLAS", product<T>, transpose<T>, from_triplets<T>, multiply<T>};
}

template Peer<double> graphblas_peer();
template Peer<std::complex<double>> graphblas_peer();

}  // namespace sparsa::bench
