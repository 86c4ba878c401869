// Products of stored rows with dense operands. bands.hpp says how they overlap with the messages.

#include <sparsa/mpi/multiply.hpp>

#include "core/instantiate.hpp"
#include "mpi/structure.hpp"

namespace sparsa::mpi::detail {
namespace {

template <Value T, Index I>
void apply_by_rows(const StoredRows<T, I>& a, Op op, T alpha, DenseView<const T> x, T beta,
                   DenseView<T> y) {
  const Halo<I>& halo = a.halo();
  const Bands<I>& bands = a.structure->bands(a.local.view());
  const std::int64_t gap = halo.used.empty() ? 0 : x.rows();
  Mail<T>& mail = a.mail[op].get(halo.exchange, false, gap, 0, x.cols(), a.local.device());
  const auto multiply_band = [&](const Band<I>& band, DenseView<const T> operand) {
    if (band.rows.size() == 0) return;
    multiply_locally(alpha, band.of(a.local.view()), op, operand, beta, rows_of(y, band.rows));
  };

  mail.fetch(halo, x, y.device(), [&] {
    multiply_band(bands.inner, x);
    const std::int64_t lower = halo.exchange.received_from_lower();
    const DenseView<T> own = rows_of(mail.in(y.device()), {lower, lower + gap});
    for (const Band<I>& band : bands.outer) {
      if (band.reach.size() > 0) assign(rows_of(own, band.reach), rows_of(x, band.reach));
    }
  });
  for (const Band<I>& band : bands.outer) multiply_band(band, mail.in(y.device()));
}

/// Each rank multiplies by its own rows, and hands in what that gives for other ranks' elements.
template <Value T, Index I>
void apply_by_columns(const StoredRows<T, I>& a, Op op, T alpha, DenseView<const T> x, T beta,
                      DenseView<T> y) {
  const Halo<I>& halo = a.halo();
  const Columns& columns = a.columns();
  const std::int64_t spare = columns.ghosts.empty() ? 0 : columns.count();
  Mail<T>& mail = a.mail[op].get(halo.exchange, true, 0, spare, x.cols(), a.local.device());
  const auto multiply_all = [&] {
    if (spare == 0) return multiply_locally(alpha, a.local, op, x, beta, y);
    if (a.used_ghosts.empty()) a.used_ghosts = Buffer<I>(halo.used, a.local.device());
    multiply_locally(alpha, a.local, op, x, T(), mail.spare(y.device()));
    part_steps::gather_rows<T>(mail.spare(y.device()), a.used_ghosts.data(), mail.out(y.device()));
  };
  mail.deliver(halo, y, multiply_all, [&] {
    if (spare == 0) return;
    const DenseView<T> own = rows_of(mail.spare(y.device()), columns.own);
    beta == T() ? assign(y, own) : assign(y, own + beta * y);
  });
}

}  // namespace

template <Value T, Index I>
void apply(const StoredRows<T, I>& a, Op op, T alpha, DenseView<const T> x, T beta, DenseView<T> y,
           bool of_plain_vectors) {
  a.mail[op].run(a.structure->shape.rows.communicator(), of_plain_vectors, [&] {
    (op.transposed ? apply_by_columns<T, I> : apply_by_rows<T, I>)(a, op, alpha, x, beta, y);
  });
}

#define SPARSA_INSTANTIATE(T, I) \
  template void apply(const StoredRows<T, I>&, Op, T, DenseView<const T>, T, DenseView<T>, bool);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi::detail
