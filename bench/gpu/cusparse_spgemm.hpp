// cuSPARSE's sparse x sparse product at its best: memory comes from sparsa's pool, and the
// algorithm is the fastest of those that work on the matrix.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <tuple>
#include <utility>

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

/// cusparseSpGEMMreuse: the analysis in the constructor, and then values alone.
template <Value T, Index I>
class PeerPlan {
 public:
  PeerPlan(const Csr<T, I>& a, const Csr<T, I>& b, cusparseSpGEMMAlg_t algorithm)
      : call_(a, b), algorithm_(algorithm) {
    std::array<std::size_t, 5> bytes{};
    std::array<Buffer<std::byte>, 5> space;
    // Each step is called twice: to size its workspaces, and then with them.
    const auto step = [&](auto function, auto... k) {
      const auto call = [&](auto... rest) { call_.with_patterns(function, algorithm, rest...); };
      std::apply(call, std::tuple_cat(std::tuple(&bytes[k], nullptr)...));
      ((space[k] = call_.workspace(bytes[k])), ...);
      std::apply(call, std::tuple_cat(std::tuple(&bytes[k], space[k].data())...));
    };
    step(cusparseSpGEMMreuse_workEstimation, 0);
    step(cusparseSpGEMMreuse_nnz, 1, 2, 3);
    space[0] = {};
    space[1] = {};
    c_ = call_.allocate_result();
    detail::zero_bytes(c_.values(), c_.device(), c_.nnz() * sizeof(T));
    step(cusparseSpGEMMreuse_copy, 4);
    kept_ = {std::move(space[3]), std::move(space[4])};
  }

  const Csr<T, I>& multiply() {
    call_.with_values(cusparseSpGEMMreuse_compute, algorithm_);
    return c_;
  }

  std::size_t memory_bytes() const { return kept_[0].bytes() + kept_[1].bytes(); }

 private:
  PeerCall<T, I> call_;
  cusparseSpGEMMAlg_t algorithm_;
  Csr<T, I> c_;
  std::array<Buffer<std::byte>, 2> kept_;
};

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
