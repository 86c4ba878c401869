// A rank's rows with global column numbers, in which form they mean the same on any rank.
#pragma once

#include <sparsa/mpi/csr.hpp>

#include "mpi/exchange.hpp"

namespace sparsa::mpi {

template <Value T, Index I>
Csr<T, I> from_global_rows(const Partition& cols, sparsa::CsrView<const T, std::int64_t> a,
                           Device device);

/// On the host.
template <Value T, Index I>
sparsa::Csr<T, std::int64_t> global_rows(sparsa::CsrView<const T, I> a, const Columns& columns);

/// The rows that arrive when those of `a`, on the host, are the items of an exchange.
template <Value T>
sparsa::Csr<T, std::int64_t> moved_rows(const sparsa::Csr<T, std::int64_t>& a,
                                        const Exchange& rows);

}  // namespace sparsa::mpi
