// One row of each table of bench_spgemm. Each result is compared with the peer's, or with sparsa's
// own scalar product, before its time counts.
#pragma once

#include <chrono>
#include <cmath>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "gpu/cusparse_spgemm.hpp"

namespace sparsa::bench {

/// The entries of the result, and then the table's other columns. Empty where the table does not
/// apply to the operands.
using Figures = std::vector<double>;

template <Value T, Index I>
double bytes_of(const Csr<T, I>& a) {
  return static_cast<double>(a.nnz() * (sizeof(T) + sizeof(I)) + (a.rows() + 1) * sizeof(I));
}

inline double megabytes(std::size_t bytes) { return static_cast<double>(bytes) / 1e6; }

/// A view for which sparsa remembers nothing between calls.
template <Value T, Index I>
CsrView<const T, I> borrowed(const Csr<T, I>& a) {
  return {unchecked, a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(), a.values(), a.device()};
}

template <Value T, Index I>
Figures product_row(const Csr<T, I>& a, const Csr<T, I>& b, bool with_peer) {
  const Device gpu = a.device();
  const PeerChoice peer = with_peer ? fastest_peer(a, b) : PeerChoice();
  const Csr<T, I> c = a * b;
  double peer_memory = NAN;
  if (!std::isnan(peer.time)) {
    peer_memory =
        megabytes(peak_memory(gpu, [&] { require_close(c, peer_product(a, b, peer.algorithm)); }));
  }
  const auto product = [&] { static_cast<void>(a * b); };
  const double time = median_time(gpu, product);
  return {static_cast<double>(c.nnz()),
          time,
          peer.time,
          peer.time / time,
          floor_time(gpu, bytes_of(a) + bytes_of(b) + bytes_of(c)),
          megabytes(peak_memory(gpu, product)),
          peer_memory};
}

struct PlanFigures {
  double time = NAN;
  double setup_time = NAN;
  double memory = NAN;
};

/// The faster of cuSPARSE's two ways to reuse an analysis, repeatable or not. `c` is A * B.
template <Value T, Index I>
PlanFigures fastest_peer_plan(const Csr<T, I>& a, const Csr<T, I>& b, const Csr<T, I>& c) {
  PlanFigures best;
  // It stores each product, and numbers them in 32 bits.
  if (count_products(a, b) > INT32_MAX) return best;
  for (const cusparseSpGEMMAlg_t algorithm :
       {CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC, CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC}) {
    PlanFigures found;
    found.time = time_if_it_works([&] {
      const auto start = std::chrono::steady_clock::now();
      PeerPlan<T, I> plan(a, b, algorithm);
      a.device().synchronize();
      const std::chrono::duration<double, std::milli> setup =
          std::chrono::steady_clock::now() - start;
      found.setup_time = setup.count();
      found.memory = megabytes(plan.memory_bytes());
      require_close(c, plan.multiply());
      return median_time(a.device(), [&] { plan.multiply(); });
    });
    if (std::isnan(found.time)) continue;
    // Only the first set-up pays for the growth of the pool.
    const double setup_time = std::fmin(best.setup_time, found.setup_time);
    if (!(best.time < found.time)) best = found;
    best.setup_time = setup_time;
  }
  return best;
}

/// Measures the plan that `make` returns, whose result must be `expected`.
template <Value T, Index I, class Make>
PlanFigures measure_plan(const Csr<T, I>& a, const Csr<T, I>& b, const Csr<T, I>& expected,
                         Make make) {
  const auto plan = make();
  Csr<T, I> c;
  plan.multiply(a, b, c);
  require_close(c, expected);
  return {median_time(a.device(), [&] { plan.multiply(a, b, c); }), median_time(a.device(), make),
          megabytes(plan.memory_bytes())};
}

template <Value T, Index I>
Figures plan_row(const Csr<T, I>& a, const Csr<T, I>& b, bool with_peer) {
  const Csr<T, I> c = a * b;
  const double full_time = median_time(a.device(), [&] { static_cast<void>(a * b); });
  const PlanFigures ours = measure_plan(a, b, c, [&] { return plan_product(a, b); });
  const PlanFigures peer = with_peer ? fastest_peer_plan(a, b, c) : PlanFigures();
  return {static_cast<double>(c.nnz()),
          ours.time,
          full_time,
          full_time / ours.time,
          peer.time,
          peer.time / ours.time,
          ours.setup_time,
          peer.setup_time,
          ours.memory,
          peer.memory};
}

}  // namespace sparsa::bench
