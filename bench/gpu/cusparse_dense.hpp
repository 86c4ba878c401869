// cuSPARSE's ways to each product with a dense operand. Preprocessing is done beforehand.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "support/cusparse.hpp"

// The routines that take bare arrays are deprecated, but they are at times the fastest or the only.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace sparsa::bench {

using Work = std::function<void()>;
/// Sets up one algorithm, and throws PeerError if that does not apply.
using Candidate = std::function<Work()>;

using DenseDescriptor = Descriptor<cusparseDnMatDescr_t, cusparseDestroyDnMat>;
using VectorDescriptor = Descriptor<cusparseDnVecDescr_t, cusparseDestroyDnVec>;

inline constexpr cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
inline constexpr cusparseIndexBase_t from_zero = CUSPARSE_INDEX_BASE_ZERO;
inline constexpr cusparseIndexType_t int_code = index_code<int>;

template <Value T>
inline constexpr T one = 1;
template <Value T>
inline constexpr T zero = 0;

/// Where T stands in the order S, D, C, Z of cuSPARSE's typed routines.
template <Value T>
inline constexpr int type_letter = (ComplexValue<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0);

template <Value T, class... Routines>
auto routine_for(Routines... routines) {
  return std::get<type_letter<T>>(std::tuple(routines...));
}

template <Value T>
auto* raw(const T* values) {
  using Vendor = std::tuple_element_t<type_letter<T>, std::tuple<float, double, float2, double2>>;
  return reinterpret_cast<Vendor*>(const_cast<T*>(values));
}

inline int* raw(const int* indices) { return const_cast<int*>(indices); }

inline Buffer<std::byte> workspace(std::size_t bytes) {
  return {static_cast<std::int64_t>(bytes), Device::gpu()};
}

inline cusparseMatDescr_t general_matrix() {
  static auto* const kind = [] {
    cusparseMatDescr_t made = nullptr;
    check(cusparseCreateMatDescr(&made));
    return made;
  }();
  return kind;
}

template <Value T>
SparseDescriptor describe(CscView<const T> a) {
  cusparseSpMatDescr_t made = nullptr;
  check(cusparseCreateCsc(&made, a.rows(), a.cols(), a.nnz(), raw(a.offsets()), raw(a.indices()),
                          raw(a.values()), int_code, int_code, from_zero, value_code<T>));
  return SparseDescriptor(made);
}

template <Value T>
SparseDescriptor describe(CooView<const T> a) {
  cusparseSpMatDescr_t made = nullptr;
  check(cusparseCreateCoo(&made, a.rows(), a.cols(), a.nnz(), raw(a.row_indices()),
                          raw(a.col_indices()), raw(a.values()), int_code, from_zero,
                          value_code<T>));
  return SparseDescriptor(made);
}

/// The blocks are row-major.
template <Value T>
SparseDescriptor describe(BsrView<const T> a) {
  cusparseSpMatDescr_t made = nullptr;
  check(cusparseCreateBsr(&made, a.block_rows(), a.block_cols(), a.blocks(), a.block_shape().rows,
                          a.block_shape().cols, raw(a.offsets()), raw(a.indices()), raw(a.values()),
                          int_code, int_code, from_zero, value_code<T>, CUSPARSE_ORDER_ROW));
  return SparseDescriptor(made);
}

template <Value T>
DenseDescriptor describe(DenseView<T> a) {
  const bool by_rows = a.layout() == Layout::row_major;
  cusparseDnMatDescr_t made = nullptr;
  check(cusparseCreateDnMat(&made, a.rows(), a.cols(), by_rows ? a.cols() : a.rows(), a.data(),
                            value_code<T>, by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  return DenseDescriptor(made);
}

template <Value T>
VectorDescriptor describe_vector(const T* values, std::int64_t size) {
  cusparseDnVecDescr_t made = nullptr;
  check(cusparseCreateDnVec(&made, size, raw(values), value_code<T>));
  return VectorDescriptor(made);
}

/// y = op(A) * x, with a descriptor of A's own for each algorithm, since preprocessing marks it.
template <Value T>
struct PeerProduct {
  std::function<SparseDescriptor()> a;
  cusparseOperation_t op;
  DenseView<T> x;
  DenseView<T> y;

  Work spmv(cusparseSpMVAlg_t algorithm) const {
    const auto operands =
        std::make_shared<std::tuple<SparseDescriptor, VectorDescriptor, VectorDescriptor>>(
            a(), describe_vector(x.data(), x.size()), describe_vector(y.data(), y.size()));
    return prepared(cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV,
                    [=, op = op](auto routine, auto last) {
                      const auto& [matrix, in, out] = *operands;
                      return routine(handle(), op, &one<T>, matrix.get(), in.get(), &zero<T>,
                                     out.get(), value_code<T>, algorithm, last);
                    });
  }

  Work spmm(cusparseSpMMAlg_t algorithm) const {
    const auto operands =
        std::make_shared<std::tuple<SparseDescriptor, DenseDescriptor, DenseDescriptor>>(
            a(), describe(x), describe(y));
    return prepared(cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM,
                    [=, op = op](auto routine, auto last) {
                      const auto& [matrix, in, out] = *operands;
                      return routine(handle(), op, as_is, &one<T>, matrix.get(), in.get(), &zero<T>,
                                     out.get(), value_code<T>, algorithm, last);
                    });
  }

  /// The routines for bare BSR arrays; they need column-major operands.
  Work bare_blocks(BsrView<const T> b) const {
    return [=, x = x, y = y] {
      if (x.cols() == 1) {
        check(routine_for<T>(cusparseSbsrmv, cusparseDbsrmv, cusparseCbsrmv, cusparseZbsrmv)(
            handle(), CUSPARSE_DIRECTION_ROW, as_is, b.block_rows(), b.block_cols(), b.blocks(),
            raw(&one<T>), general_matrix(), raw(b.values()), b.offsets(), b.indices(),
            b.block_shape().rows, raw(x.data()), raw(&zero<T>), raw(y.data())));
      } else {
        check(routine_for<T>(cusparseSbsrmm, cusparseDbsrmm, cusparseCbsrmm, cusparseZbsrmm)(
            handle(), CUSPARSE_DIRECTION_ROW, as_is, as_is, b.block_rows(), x.cols(),
            b.block_cols(), b.blocks(), raw(&one<T>), general_matrix(), raw(b.values()),
            b.offsets(), b.indices(), b.block_shape().rows, raw(x.data()), x.rows(), raw(&zero<T>),
            raw(y.data()), y.rows()));
      }
    };
  }

  std::vector<Candidate> candidates(const std::vector<cusparseSpMVAlg_t>& for_vectors,
                                    const std::vector<cusparseSpMMAlg_t>& for_matrices) const {
    std::vector<Candidate> all;
    if (x.cols() == 1) {
      for (const auto algorithm : for_vectors)
        all.emplace_back([=, *this] { return spmv(algorithm); });
    } else {
      for (const auto algorithm : for_matrices)
        all.emplace_back([=, *this] { return spmm(algorithm); });
    }
    return all;
  }

 private:
  /// `call(routine, last)` supplies all the arguments but the last.
  static Work prepared(auto size, auto preprocess, auto run, const auto& call) {
    std::size_t bytes = 0;
    check(call(size, &bytes));
    const auto space = std::make_shared<Buffer<std::byte>>(workspace(bytes));
    call(preprocess, space->data());  // Only some algorithms have this step.
    return [=] { check(call(run, space->data())); };
  }
};

}  // namespace sparsa::bench
