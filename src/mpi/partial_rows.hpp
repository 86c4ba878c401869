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

}  // namespace sparsa::mpi
