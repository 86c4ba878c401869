// Entries with global indices, on the hosts, and their way to the ranks that own them.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <sparsa/dense.hpp>
#include <sparsa/mpi/csr.hpp>

namespace sparsa::mpi {

template <Value T>
using Triplets = Coo<T, std::int64_t>;

template <Value T>
using Batches = std::vector<Triplets<T>>;

/// Triplets that arrived in the order of the ranks, and of each rank's batches.
template <Value T>
struct Arrived {
  Buffer<std::int64_t> rows;
  Buffer<std::int64_t> cols;
  Buffer<T> values;
};

/// Sends the first rank's triplets to all ranks, in equal shares.
template <Value T>
Arrived<T> deal_out(const Communicator& ranks, Batches<T> batches);

/// The matrix, balanced by entries.
template <Value T, Index I>
Csr<T, I> assemble(const Communicator& ranks, std::int64_t rows, std::int64_t cols,
                   Batches<T> batches, Device device);

/// This rank's rows of the dense matrix.
template <Value T>
sparsa::Dense<T> assemble_dense(const Partition& rows, std::int64_t cols, Batches<T> batches);

using Placement = std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t, std::int64_t)>;

/// A triplet for each element of this rank's rows, at the position that `place(row, col)` names.
template <Value T>
Batches<T> elements_of(const Partition& rows, DenseView<const T> local, const Placement& place);

/// Like the rows if there are as many, which suits solvers and A * A, and evenly otherwise.
Partition default_columns(const Partition& rows, std::int64_t cols);

}  // namespace sparsa::mpi
