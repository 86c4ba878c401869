// A prepared matrix is two: the entries in the rank's own columns, which are multiplied while the
// messages travel, and the rest, in the rows that have any.

#include <algorithm>

#include <sparsa/mpi/multiply.hpp>
#include <sparsa/prepared.hpp>
#include <sparsa/toolbox/select.hpp>

#include "core/instantiate.hpp"
#include "mpi/numbering.hpp"
#include "mpi/structure.hpp"

namespace sparsa::mpi {
namespace {

/// The entries in ghost columns, which are numbered as they arrive.
template <Index I>
struct Border {
  Border(LocalPattern<I> a, const Columns& columns, const Halo<I>& halo) {
    part_steps::Entries<I> outside = a.outside(columns.own);
    positions = std::move(outside.positions);
    indices = {positions.size(), a.device};
    part_steps::renumber(outside.cols.data(), indices.size(), columns.own, 0,
                         halo.places(columns, 0).data(), indices.data(), a.device);

    const Buffer<I> row_of = on_host(std::move(outside.rows));
    std::vector<I> listed;
    std::ranges::unique_copy(span_of(row_of), std::back_inserter(listed));
    // Where most rows have ghosts, adding to y in place beats a detour through a list.
    is_listed = std::ssize(listed) < a.rows / 2;
    if (is_listed) rows = Buffer<I>(listed, a.device);

    std::vector<I> starts((is_listed ? std::ssize(listed) : a.rows) + 1);
    I k = 0;
    for (std::int64_t r = 0; r + 1 < std::ssize(starts); ++r) {
      const std::int64_t row = is_listed ? listed[r] : r;
      while (k < row_of.size() && row_of.data()[k] == row) ++k;
      starts[r + 1] = k;
    }
    offsets = Buffer<I>(starts, a.device);
  }

  bool is_listed;
  Buffer<I> rows;
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<I> positions;
};

template <Value T, Index I>
sparsa::Csr<T, I> border_matrix(const detail::StoredRows<T, I>& a, Border<I>& border,
                                std::int64_t cols) {
  const Device device = a.local.device();
  Buffer<T> values(border.positions.size(), device);
  gather_values(a.local.values(), border.positions, values.data());
  const std::int64_t rows = border.offsets.size() - 1;
  return {unchecked,        rows, cols, std::move(border.offsets), std::move(border.indices),
          std::move(values)};
}

}  // namespace

template <Value T, Index I>
struct detail::PreparedRows {
  explicit PreparedRows(const StoredRows<T, I>& a)
      : structure(a.structure), halo(a.halo()), pattern(a) {
    split(a, [](sparsa::Prepared<T, I>& part, const auto& from) { part = sparsa::prepare(from); });
  }

  template <class Take>
  void split(const StoredRows<T, I>& a, Take take) {
    const Window columns = a.columns().own;
    Border<I> found(a.local.view(), a.columns(), halo);
    take(border, border_matrix(a, found, std::ssize(halo.used)));
    columns.size() == a.local.cols() ? take(own, a.local)
                                     : take(own, slice_cols(a.local, columns.first, columns.last));
    is_listed = found.is_listed;
    border_rows = std::move(found.rows);
    a.local.device().synchronize();  // Products may run on other streams.
  }

  std::shared_ptr<Structure<I>> structure;
  const Halo<I>& halo;
  Fingerprint pattern;
  sparsa::Prepared<T, I> own;
  sparsa::Prepared<T, I> border;
  bool is_listed = false;  ///< Whether `border` has only the rows in `border_rows`.
  Buffer<I> border_rows;
  mutable Mailboxes<T> mail;
};

template <Value T, Index I>
Prepared<T, I>::Prepared(const Csr<T, I>& a)
    : PreparedView<T, I>({a.row_parts(), a.col_parts(), a.nnz(), a.device()},
                         a.communicator().together([&] {
                           return std::make_shared<detail::PreparedRows<T, I>>(a.form());
                         })) {}

template <Value T, Index I>
void Prepared<T, I>::refresh(const Csr<T, I>& a) {
  detail::check_same_parts(this->row_parts(), a.row_parts(), "the old and the new rows");
  this->communicator().together([&] {
    this->form().pattern.check(detail::Fingerprint(a.form()), "the matrix");
    sparsa::detail::check_same_place(this->device(), a.device());
    this->communicator().check();
    this->writable_form().split(a.form(), [](auto& part, const auto& from) { part.refresh(from); });
  });
}

template <Value T, Index I>
void detail::apply(const PreparedRows<T, I>& a, Op op, T alpha, DenseView<const T> x, T beta,
                   DenseView<T> y, bool of_plain_vectors) {
  const Device stream = y.device();
  a.mail[op].run(a.halo.exchange.communicator(), of_plain_vectors, [&] {
    Mail<T>& mail = a.mail[op].get(a.halo.exchange, op.transposed, 0, a.border_rows.size(),
                                   x.cols(), a.structure->shape.device);
    const auto multiply_own = [&] { multiply_locally(alpha, a.own, op, x, beta, y); };
    if (op.transposed) {
      const auto multiply_border = [&] {
        if (a.is_listed)
          part_steps::gather_rows(x.on(stream), a.border_rows.data(), mail.spare(stream));
        const DenseView<const T> rows = a.is_listed ? mail.spare(stream) : x;
        multiply_locally(alpha, a.border, op, rows, T(), mail.out(stream));
      };
      return mail.deliver(a.halo, y, multiply_border, multiply_own);
    }
    mail.fetch(a.halo, x, stream, multiply_own);
    if (a.halo.used.empty()) return;
    const DenseView<const T> ghosts = mail.in(stream);
    if (!a.is_listed) return multiply_locally(alpha, a.border, op, ghosts, T(1), y);
    multiply_locally(alpha, a.border, op, ghosts, T(), mail.spare(stream));
    part_steps::add_to_rows<T>(mail.spare(stream), a.border_rows.data(), y);
  });
}

#define SPARSA_INSTANTIATE(T, I)                                                \
  template class Prepared<T, I>;                                                \
  template void detail::apply(const detail::PreparedRows<T, I>&, detail::Op, T, \
                              DenseView<const T>, T, DenseView<T>, bool);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
