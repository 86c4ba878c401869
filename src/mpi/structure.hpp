// What a distributed CSR matrix is made of.
#pragma once

#include <cstddef>
#include <optional>

#include "mpi/bands.hpp"
#include "mpi/mail.hpp"

namespace sparsa::mpi::detail {

/// Shared by matrices with one pattern. What is found out later is found on all ranks or on none.
template <Index I>
struct Structure {
  Structure(const Partition& rows, Columns local_columns, std::int64_t local_nnz, Device device);

  const Halo<I>& halo(LocalPattern<I> a);
  const Bands<I>& bands(LocalPattern<I> a);
  /// A hash of this rank's part of the pattern.
  std::size_t fingerprint(LocalPattern<I> a);

  Shape shape;
  Columns columns;

 private:
  std::optional<Halo<I>> halo_;
  std::optional<Bands<I>> bands_;
  std::optional<std::size_t> fingerprint_;
};

template <Value T, Index I>
struct StoredRows {
  const Halo<I>& halo() const { return structure->halo(local.view()); }
  const Columns& columns() const { return structure->columns; }

  std::shared_ptr<Structure<I>> structure;
  sparsa::Csr<T, I> local;
  mutable Mailboxes<T> mail{};
  /// The halo's, on the device, once a transpose has needed them.
  mutable Buffer<I> used_ghosts{};
};

/// Recognises a pattern after the matrix that had it is gone.
class Fingerprint {
 public:
  template <Value T, Index I>
  explicit Fingerprint(const StoredRows<T, I>& a)
      : rows_(a.structure->shape.rows),
        cols_(a.structure->shape.cols),
        hash_(a.structure->fingerprint(a.local.view())) {}

  /// Throws InvalidArgument, naming the operand, unless they are the same.
  void check(const Fingerprint& other, const char* operand) const;

 private:
  Partition rows_;
  Partition cols_;
  std::size_t hash_;
};

/// Calls `use` with the stored rows of `a`, which are formed first if it is a transposed or
/// conjugated view.
template <Value T, Index I, class Use>
auto with_stored(const CsrView<T, I>& a, Use use) {
  return a.communicator().together([&] {
    if (!a.op().transposed && !a.op().conjugated) return use(a.form());
    return use(mpi::to_csr(a).form());
  });
}

}  // namespace sparsa::mpi::detail
