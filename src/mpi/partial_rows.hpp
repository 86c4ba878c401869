// P^H * B is a sum over the ranks, each of which multiplies its own rows of the two. That gives it
// a partial row for each of its columns of P. Where P has far fewer columns than rows, as in
// multigrid, those are much less to send than the rows of B.
#pragma once

#include "mpi/structure.hpp"

namespace sparsa::mpi {

/// The matrix of ones that adds up the partial rows of all ranks, stacked as its columns are
/// spread.
template <Value T, Index I>
Csr<T, I> summing_matrix(const detail::StoredRows<T, I>& p);

/// Whether P^H * A * B is best begun with P^H * A. Very short rows of B make short loops on a CPU,
/// so there they meet the few rows of that product, and not the many of A.
template <Value T, Index I>
bool starts_from_left(const sparsa::Csr<T, I>& p, sparsa::CsrView<const T, I> b) {
  constexpr std::int64_t short_row = 8;
  return !p.device().is_gpu() && b.nnz() < short_row * b.rows() && p.cols() < p.rows() / 2;
}

}  // namespace sparsa::mpi
