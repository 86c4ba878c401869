// Sparse matrices whose rows are spread over the ranks.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <sparsa/compressed.hpp>
#include <sparsa/coo.hpp>
#include <sparsa/mpi/view.hpp>

namespace sparsa::mpi {

/// How a rank numbers the columns of its rows, in the global order: some of the lower ranks'
/// columns, all of its own, and some of the higher ranks'.
struct Columns {
  Partition parts;
  std::vector<std::int64_t> ghosts;  ///< The global numbers of the other ranks' columns, ascending.
  Window own;                        ///< The local numbers of its own.
  std::int64_t shift = 0;            ///< From those to their global numbers.

  std::int64_t count() const { return std::ssize(ghosts) + own.size(); }
  std::int64_t global(std::int64_t local) const {
    return own.contains(local) ? local + shift : ghosts[own.among_others(local)];
  }
};

namespace detail {

template <Index I>
struct Structure;

}  // namespace detail

/// Global indices have 64 bits, and I only has to count one rank's rows, columns and entries.
/// Move-only. The pattern is fixed for life and the values are writable.
template <Value T, Index I = std::int32_t>
class Csr : public CsrView<T, I> {
 public:
  /// Rows with global column numbers, on any device.
  using GlobalRows = sparsa::CsrView<const T, std::int64_t>;

  Csr() = default;

  /// Stacks the ranks' rows as they are. Columns are spread like the rows if there are as many, and
  /// evenly otherwise.
  Csr(const Communicator& ranks, GlobalRows own_rows, Device device = Device::cpu());
  Csr(const Partition& cols, GlobalRows own_rows, Device device = Device::cpu());

  /// Sums triplets with global indices, of which any rank may have any, and spreads the rows so
  /// that the ranks have nearly the same number of entries.
  Csr(const Communicator& ranks, CooView<const T, std::int64_t> triplets,
      Device device = Device::cpu());

  /// Adopts this rank's rows.
  Csr(Unchecked, const Partition& rows, Columns columns, sparsa::Csr<T, I> local);
  /// The same where another matrix has this pattern on this device. Involves no other rank.
  Csr(Unchecked, const std::shared_ptr<detail::Structure<I>>& structure, sparsa::Csr<T, I> local);

  Csr(const Csr&) = delete;
  Csr& operator=(const Csr&) = delete;
  Csr(Csr&&) noexcept = default;
  Csr& operator=(Csr&&) noexcept = default;
  ~Csr() = default;

  // This rank's rows, and the meaning of their column indices. These involve no other rank.
  sparsa::CsrView<T, I> local();
  sparsa::CsrView<const T, I> local() const;
  const Columns& columns() const;
  /// A copy on the host, with global column numbers.
  sparsa::Csr<T, std::int64_t> own_rows() const;

  /// A matrix with other entries in the same numbering, as in `A.with_local(prune(A.local()))`.
  Csr with_local(sparsa::Csr<T, I> local) const;

  Csr to(Device device) const;
  Csr clone() const { return to(this->device()); }
};

/// Forms a view: `to_csr(A.transpose())` has its rows where A has its columns.
template <Value T, Index I>
Csr<T, I> to_csr(const CsrView<T, I>& a);

/// A copy that is spread in another way. The entries pass through the hosts.
template <Value T, Index I>
Csr<T, I> redistribute(const CsrView<T, I>& a, const Partition& rows, const Partition& cols);

/// The Frobenius norm.
template <Value T, Index I>
Real<T> norm(const CsrView<T, I>& a);

}  // namespace sparsa::mpi
