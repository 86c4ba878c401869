// A rank's rows with some of the lower ranks' above them and some of the higher ranks' below: a
// plain matrix, in the global order, on which products and transposes are those of one process. The
// patterns of the rows that travel are worked on the host; their values stay on the devices.
#pragma once

#include "mpi/structure.hpp"

namespace sparsa::mpi {

/// How the values of the other ranks' rows arrive.
template <Index I>
struct Route {
  Exchange entries;
  Buffer<I> positions;  ///< Of the entries that this rank sends.
};

template <Index I>
struct ExtendedPattern {
  Route<I> route;
  Columns result_columns;
  std::int64_t cols;
  Buffer<I> offsets{};  ///< Empty if there is nothing to add to the rank's rows.
  Buffer<I> indices{};
};

/// B with a row for each of A's local columns. `result_columns` are those of A * B.
template <Index I>
ExtendedPattern<I> extend_for_product(const Columns& a_columns, const Halo<I>& a_halo,
                                      LocalPattern<I> b, const Columns& b_columns);

/// A with all entries of the rank's own columns. `result_columns` are those of the transpose.
template <Index I>
ExtendedPattern<I> extend_for_transpose(const Partition& rows, LocalPattern<I> a,
                                        const Columns& columns);

/// The lengths of the rows of B that A's ghosts in use name, on the host.
template <Index I>
Buffer<I> fetch_lengths(const Halo<I>& a_halo, LocalPattern<I> b);

template <Value T, Index I>
class Extension {
 public:
  using Rows = sparsa::CsrView<const T, I>;

  /// Takes all of `pattern` but its `result_columns`.
  explicit Extension(ExtendedPattern<I>& pattern)
      : route_(std::move(pattern.route)),
        transfer_(route_.entries, sizeof(T), route_.positions.device()) {
    if (pattern.offsets.empty()) return;
    const std::int64_t rows = pattern.offsets.size() - 1;
    Buffer<T> values(pattern.indices.size(), pattern.offsets.device());
    rows_.emplace(unchecked, rows, pattern.cols, std::move(pattern.offsets),
                  std::move(pattern.indices), std::move(values));
  }

  /// The extended matrix, with the present values of all ranks.
  Rows filled(Rows own) {
    const Device device = own.device();
    sparsa::detail::check_same_place(route_.positions.device(), device);
    Buffer<T> out(route_.positions.size(), device);
    gather_values(own.values(), route_.positions, out.data());
    T* const values = rows_ ? rows_->values() : nullptr;
    transfer_.run(out.data(), values, rows_ ? own.nnz() : 0, device);
    if (!rows_) return own;
    copy(own.values(), device, values + route_.entries.received_from_lower(), device, own.nnz());
    return *rows_;
  }

 private:
  Route<I> route_;
  Transfer transfer_;
  std::optional<sparsa::Csr<T, I>> rows_;
};

}  // namespace sparsa::mpi
