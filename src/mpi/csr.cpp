#include <sparsa/mpi/csr.hpp>

#include <sparsa/convert.hpp>
#include <sparsa/mpi/dense.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/toolbox/select.hpp>

#include "core/instantiate.hpp"
#include "mpi/extension.hpp"
#include "mpi/global_rows.hpp"
#include "mpi/triplets.hpp"

namespace sparsa::mpi {

template <Value T, Index I>
Csr<T, I>::Csr(const Communicator& ranks, GlobalRows own_rows, Device device)
    : Csr(default_columns(Partition::of_counts(ranks, own_rows.rows()), own_rows.cols()), own_rows,
          device) {}

template <Value T, Index I>
Csr<T, I>::Csr(const Partition& cols, GlobalRows own_rows, Device device)
    : Csr(cols.communicator().together(
          [&] { return from_global_rows<T, I>(cols, own_rows, device); })) {}

template <Value T, Index I>
Csr<T, I>::Csr(const Communicator& ranks, CooView<const T, std::int64_t> triplets, Device device)
    : Csr(ranks.together([&] {
        Batches<T> batches;
        batches.emplace_back(triplets, Device::cpu());
        return assemble<T, I>(ranks, triplets.rows(), triplets.cols(), std::move(batches), device);
      })) {}

template <Value T, Index I>
Csr<T, I>::Csr(Unchecked, const Partition& rows, Columns columns, sparsa::Csr<T, I> local) {
  const auto structure =
      std::make_shared<detail::Structure<I>>(rows, std::move(columns), local.nnz(), local.device());
  *this = {unchecked, structure, std::move(local)};
}

template <Value T, Index I>
Csr<T, I>::Csr(Unchecked, const std::shared_ptr<detail::Structure<I>>& structure,
               sparsa::Csr<T, I> local)
    : CsrView<T, I>(structure->shape, std::make_shared<detail::StoredRows<T, I>>(
                                          detail::StoredRows<T, I>{structure, std::move(local)})) {}

template <Value T, Index I>
sparsa::CsrView<T, I> Csr<T, I>::local() {
  return this->writable_form().local;
}

template <Value T, Index I>
sparsa::CsrView<const T, I> Csr<T, I>::local() const {
  return this->form().local;
}

template <Value T, Index I>
const Columns& Csr<T, I>::columns() const {
  return this->form().columns();
}

template <Value T, Index I>
sparsa::Csr<T, std::int64_t> Csr<T, I>::own_rows() const {
  return global_rows(local(), columns());
}

template <Value T, Index I>
Csr<T, I> Csr<T, I>::with_local(sparsa::Csr<T, I> local) const {
  return this->communicator().together([&] {
    sparsa::detail::check_length("this rank's rows", local.rows(), this->local().rows());
    sparsa::detail::check_length("this rank's columns", local.cols(), columns().count());
    return Csr(unchecked, this->row_parts(), columns(), std::move(local));
  });
}

template <Value T, Index I>
Csr<T, I> Csr<T, I>::to(Device device) const {
  return this->communicator().together([&] { return with_local({local(), device}); });
}

template <Value T, Index I>
Csr<T, I> to_csr(const CsrView<T, I>& a) {
  return a.communicator().together([&] {
    const detail::StoredRows<T, I>& stored = a.form();
    const auto formed = [&](const auto& rows) {
      return a.op().conjugated ? sparsa::to_csr(rows.conjugate()) : sparsa::to_csr(rows);
    };
    if (!a.op().transposed) {
      return Csr<T, I>(unchecked, stored.structure, formed(stored.local));
    }
    auto pattern = extend_for_transpose<I>(a.col_parts(), stored.local.view(), stored.columns());
    Extension<T, I> extension(pattern);
    auto rows = formed(extension.filled(stored.local).transpose());
    const Window own = stored.columns().own;
    if (own.size() != rows.rows()) rows = slice_rows(rows, own.first, own.last);
    return Csr<T, I>(unchecked, a.row_parts(), std::move(pattern.result_columns), std::move(rows));
  });
}

template <Value T, Index I>
Csr<T, I> redistribute(const CsrView<T, I>& a, const Partition& rows, const Partition& cols) {
  return detail::with_stored(a, [&](const detail::StoredRows<T, I>& stored) {
    const Exchange exchange = Exchange::between(a.row_parts(), rows);
    const auto moved = moved_rows(global_rows(stored.local.view(), stored.columns()), exchange);
    return from_global_rows<T, I>(cols, moved, a.device());
  });
}

template <Value T, Index I>
Real<T> norm(const CsrView<T, I>& a) {
  return a.communicator().together([&] {
    return static_cast<Real<T>>(
        detail::combined_norm(a.communicator(), sparsa::norm(a.form().local)));
  });
}

#define SPARSA_INSTANTIATE(T, I)                                                             \
  template class Csr<T, I>;                                                                  \
  template Csr<T, I> to_csr(const CsrView<T, I>&);                                           \
  template Csr<T, I> redistribute(const CsrView<T, I>&, const Partition&, const Partition&); \
  template Real<T> norm(const CsrView<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
