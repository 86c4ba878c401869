// cuSPARSE's sparse x sparse product at its best: memory comes from sparsa's pool, and the
// algorithm is the fastest of those that work on the matrix.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>

#include <sparsa/error.hpp>

#include "support/cusparse.hpp"
#include "support/measure.hpp"

namespace sparsa::bench {

struct PeerAlgorithm {
  cusparseSpGEMMAlg_t id;
  float chunk_fraction;  ///< The share of the products that ALG3 holds at once.
};

/// The arguments that all of cuSPARSE's SpGEMM calls start with, and its workspaces.
template <Value T, Index I>
class PeerCall {
 public:
  PeerCall(CsrView<const T, I> a, CsrView<const T, I> b)
      : device_(a.device()),
        rows_(a.rows()),
        cols_(b.cols()),
        offsets_(rows_ + 1, device_),
        a_(describe(a)),
        b_(describe(b)),
        c_(describe(CsrView<T, I>(unchecked, rows_, cols_, 0, offsets_.data(), nullptr, nullptr,
                                  device_))) {
    cusparseSpGEMMDescr_t made = nullptr;
    check(cusparseSpGEMM_createDescr(&made));
    state_.reset(made);
  }

  template <class Function, class... Rest>
  void with_values(Function function, cusparseSpGEMMAlg_t algorithm, Rest... rest) const {
    const T one = 1;
    const T zero = 0;
    check(function(handle(), plain, plain, &one, a_.get(), b_.get(), &zero, c_.get(), value_code<T>,
                   algorithm, state_.get(), rest...));
  }

  template <class Function, class... Rest>
  void with_patterns(Function function, cusparseSpGEMMAlg_t algorithm, Rest... rest) const {
    check(function(handle(), plain, plain, a_.get(), b_.get(), c_.get(), algorithm, state_.get(),
                   rest...));
  }

  Buffer<std::byte> workspace(std::size_t bytes) const {
    return {static_cast<std::int64_t>(bytes), device_};
  }

  /// Allocates C, once its size is known, and points cuSPARSE at it.
  Csr<T, I> allocate_result() {
    std::int64_t nnz = 0;
    check(cusparseSpMatGetSize(c_.get(), &rows_, &cols_, &nnz));
    Buffer<I> indices(nnz, device_);
    Buffer<T> values(nnz, device_);
    check(cusparseCsrSetPointers(c_.get(), offsets_.data(), indices.data(), values.data()));
    return {unchecked, rows_, cols_, std::move(offsets_), std::move(indices), std::move(values)};
  }

 private:
  static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

  Device device_;
  std::int64_t rows_;
  std::int64_t cols_;
  Buffer<I> offsets_;
  SparseDescriptor a_;
  SparseDescriptor b_;
  SparseDescriptor c_;
  Descriptor<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr> state_;
};

template <Value T, Index I>
Csr<T, I> peer_product(const Csr<T, I>& a, const Csr<T, I>& b, PeerAlgorithm algorithm) {
  PeerCall<T, I> call(a, b);
  const cusparseSpGEMMAlg_t id = algorithm.id;
  std::size_t analysis_bytes = 0;
  call.with_values(cusparseSpGEMM_workEstimation, id, &analysis_bytes, nullptr);
  auto analysis = call.workspace(analysis_bytes);
  call.with_values(cusparseSpGEMM_workEstimation, id, &analysis_bytes, analysis.data());

  std::size_t compute_bytes = 0;
  if (id == CUSPARSE_SPGEMM_ALG1) {
    call.with_values(cusparseSpGEMM_compute, id, &compute_bytes, nullptr);
  } else {
    std::size_t bytes = 0;
    call.with_values(cusparseSpGEMM_estimateMemory, id, algorithm.chunk_fraction, &bytes, nullptr,
                     nullptr);
    auto estimate = call.workspace(bytes);
    call.with_values(cusparseSpGEMM_estimateMemory, id, algorithm.chunk_fraction, &bytes,
                     estimate.data(), &compute_bytes);
  }
  auto compute = call.workspace(compute_bytes);
  call.with_values(cusparseSpGEMM_compute, id, &compute_bytes, compute.data());
  Csr<T, I> c = call.allocate_result();
  call.with_values(cusparseSpGEMM_copy, id);
  return c;
}

/// NaN if the peer fails, or runs out of memory.
template <class Work>
double time_if_it_works(Work time) {
  try {
    return time();
  } catch (const PeerError&) {
    return NAN;
  } catch (const OutOfMemory&) {
    return NAN;
  }
}

struct PeerChoice {
  PeerAlgorithm algorithm{};
  double time = NAN;  ///< NaN if no algorithm works.
};

/// ALG3 trades time for memory, so it is tried only where the others fail, and in as few chunks as
/// work.
template <Value T, Index I>
PeerChoice fastest_peer(const Csr<T, I>& a, const Csr<T, I>& b) {
  constexpr std::array<PeerAlgorithm, 5> algorithms{{{CUSPARSE_SPGEMM_ALG1, 1},
                                                     {CUSPARSE_SPGEMM_ALG2, 1},
                                                     {CUSPARSE_SPGEMM_ALG3, 0.5},
                                                     {CUSPARSE_SPGEMM_ALG3, 0.2},
                                                     {CUSPARSE_SPGEMM_ALG3, 0.05}}};
  PeerChoice best;
  for (const PeerAlgorithm algorithm : algorithms) {
    if (algorithm.id == CUSPARSE_SPGEMM_ALG3 && !std::isnan(best.time)) break;
    const double time = time_if_it_works(
        [&] { return median_time(a.device(), [&] { peer_product(a, b, algorithm); }); });
    if (std::isnan(best.time) || time < best.time) best = {algorithm, time};
  }
  return best;
}

}  // namespace sparsa::bench
