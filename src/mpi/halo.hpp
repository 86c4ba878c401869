// Which of the other ranks' columns a rank's rows use, and which of its own the others use.
#pragma once

#include <vector>

#include <sparsa/mpi/csr.hpp>

#include "mpi/exchange.hpp"

namespace sparsa::mpi {

/// The index arrays of a rank's rows: all that pattern work needs, whatever the value type.
template <Index I>
struct LocalPattern {
  template <Value T>
  LocalPattern(sparsa::CsrView<const T, I> a)
      : rows(a.rows()),
        nnz(a.nnz()),
        offsets(a.offsets()),
        indices(a.indices()),
        device(a.device()) {}

  part_steps::Entries<I> outside(Window columns) const {
    return part_steps::entries_outside(columns, rows, offsets, indices, device);
  }

  std::int64_t rows;
  std::int64_t nnz;
  const I* offsets;
  const I* indices;
  Device device;
};

/// The buffer itself if it is there already.
template <class T>
Buffer<T> placed(Buffer<T> buffer, Device device) {
  if (buffer.device() == device) return buffer;
  return buffer.to(device);
}

template <class T>
Buffer<T> on_host(Buffer<T> buffer) {
  return placed(std::move(buffer), Device::cpu());
}

/// `to[k] = from[positions[k]]`.
template <Value T, Index I>
void gather_values(const T* from, const Buffer<I>& positions, T* to) {
  const Device device = positions.device();
  part_steps::gather_rows<T>(VectorView<const T>(unchecked, 0, from, 1, device), positions.data(),
                             VectorView<T>(unchecked, positions.size(), to, 1, device));
}

template <Index I>
struct Halo {
  static Halo of(LocalPattern<I> a, const Columns& columns);

  /// For each of `columns.ghosts` that is used, its place among those, plus `gap` if it is a higher
  /// rank's.
  Buffer<I> places(const Columns& columns, std::int64_t gap) const;

  std::vector<I> used;  ///< The local numbers of the ghosts that have entries, ascending.
  Exchange exchange;    ///< Brings an item for each of those from its owner.
  Buffer<I> requested;  ///< For each item that this rank sends, which of its own columns it is for.
  Window interior;      ///< The longest run of rows without ghosts.
};

}  // namespace sparsa::mpi
