// One row of each table of bench_spgemm. Each result is compared with the peer's, or with sparsa's
// own scalar product, before its time counts.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <numeric>
#include <vector>

#include <sparsa/sparsa.hpp>

#include "gpu/cusparse_add.hpp"
#include "gpu/cusparse_convert.hpp"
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

/// A stored by columns, as a transposed operand is.
template <Value T, Index I>
Figures transposed_row(const Csr<T, I>& a, const Csr<T, I>& b) {
  const Csr<T, I> stored = to_csr(a.transpose());
  const Csr<T, I> c = a * b;
  require_close(stored.transpose() * b, c);
  const auto time_of = [&](auto left) {
    return median_time(a.device(), [&] { static_cast<void>(left * b); });
  };
  const double owned = time_of(stored.transpose());
  const double plain = time_of(a.view());
  return {static_cast<double>(c.nnz()), owned, time_of(borrowed(stored).transpose()), plain,
          plain / owned};
}

/// Row i of the result is row i + 1 of A, so the two patterns overlap as neighbouring rows do.
template <Value T, Index I>
Csr<T, I> with_rows_shifted(const Csr<T, I>& a) {
  CsrBuilder<T, I> shift(a.rows(), a.rows(), a.rows());
  std::iota(shift.offsets(), shift.offsets() + a.rows() + 1, I{0});
  std::iota(shift.indices(), shift.indices() + a.rows(), I{1});
  shift.indices()[a.rows() - 1] = 0;
  std::fill_n(shift.values(), a.rows(), T(1));
  return shift.finish().to(a.device()) * a;
}

template <Value T, Index I>
Figures sum_row(const Csr<T, I>& a, bool with_peer) {
  const Csr<T, I> b = with_rows_shifted(a);
  const Csr<T, I> c = add(2, a, 3, b);
  double peer = NAN;
  if constexpr (std::same_as<I, int>) {
    if (with_peer) {
      require_close(c, peer_add<T>(2, a, 3, b));
      peer = median_time(a.device(), [&] { peer_add<T>(2, a, 3, b); });
    }
  }
  const double time = median_time(a.device(), [&] { add(2, a, 3, b); });
  return {static_cast<double>(c.nnz()), time, peer, peer / time,
          floor_time(a.device(), bytes_of(a) + bytes_of(b) + bytes_of(c))};
}

/// The rows of A's blocks, their columns, and the columns of B's.
using BlockSides = std::array<int, 3>;

/// A block for each entry of `a`.
template <Value T, Index I>
Bsr<T, I> as_blocks(const Csr<T, I>& a, BlockShape shape) {
  const Device gpu = a.device();
  Buffer<T> values(a.nnz() * shape.size(), gpu);
  for (std::int64_t k = 0; k < shape.size(); ++k) {
    copy(a.values(), gpu, values.data() + k * a.nnz(), gpu, a.nnz());
  }
  return {unchecked,
          a.rows() * shape.rows,
          a.cols() * shape.cols,
          shape,
          {a.offsets(), a.rows() + 1, gpu, gpu},
          {a.indices(), a.nnz(), gpu, gpu},
          std::move(values)};
}

/// Leaves out matrices that blocks would make huge.
template <Value T, Index I>
Figures block_row(const Csr<T, I>& a_pattern, const Csr<T, I>& b_pattern, BlockSides sides) {
  constexpr std::int64_t most_products = 8'000'000'000;
  constexpr std::int64_t most_entries = 400'000'000;
  const auto [rows, inner, cols] = sides;
  if (count_products(a_pattern, b_pattern) * rows * inner * cols > most_products ||
      std::max({a_pattern.nnz() * rows * inner, b_pattern.nnz() * inner * cols,
                product_nnz(a_pattern, b_pattern) * rows * cols}) > most_entries) {
    return {};
  }
  const Device gpu = a_pattern.device();
  const Bsr<T, I> a = as_blocks(a_pattern, {rows, inner});
  const Bsr<T, I> b = as_blocks(b_pattern, {inner, cols});
  const Csr<T, I> scalar_a = to_csr(a);
  const Csr<T, I> scalar_b = to_csr(b);
  Bsr<T, I> c = a * b;
  require_close(to_csr(c), scalar_a * scalar_b);
  const double time = median_time(gpu, [&] { static_cast<void>(a * b); });
  const double scalar_time = median_time(gpu, [&] { static_cast<void>(scalar_a * scalar_b); });
  const auto plan = plan_product(a, b);
  return {static_cast<double>(c.nnz()),
          time,
          scalar_time,
          scalar_time / time,
          median_time(gpu, [&] { plan.multiply(a, b, c); }),
          floor_time(gpu, static_cast<double>((a.nnz() + b.nnz() + c.nnz()) * sizeof(T)))};
}

/// A transpose and two products, each by its fastest algorithm. `c` is P^H * A * P, for a real P.
template <Value T>
double peer_galerkin_time(const Csr<T>& a, const Csr<T>& p, const Csr<T>& c) {
  const PeerChoice first = fastest_peer(a, p);
  const PeerChoice second = fastest_peer(to_csr(p.transpose()), a * p);
  if (std::isnan(first.time + second.time)) return NAN;
  const auto galerkin = [&] {
    return peer_product(peer_transpose(p), peer_product(a, p, first.algorithm), second.algorithm);
  };
  require_close(c, galerkin());
  return median_time(a.device(), galerkin);
}

/// Applies where A is square and P is tall.
template <Value T, Index I>
Figures galerkin_row(const Csr<T, I>& a, const Csr<T, I>& p, bool with_peer) {
  if (a.rows() != a.cols() || p.rows() <= p.cols()) return {};
  const auto galerkin = [&] { return galerkin_product(a, borrowed(p)); };
  const Csr<T, I> c = galerkin();
  double peer = NAN;
  if constexpr (std::same_as<I, int>) {
    if (with_peer) peer = peer_galerkin_time(a, p, c);
  }
  const double time = median_time(a.device(), galerkin);
  const PlanFigures plan = measure_plan(a, p, c, [&] { return plan_galerkin(a, p); });
  return {static_cast<double>(c.nnz()),
          time,
          peer,
          peer / time,
          plan.time,
          peer / plan.time,
          plan.setup_time,
          plan.memory};
}

}  // namespace sparsa::bench
