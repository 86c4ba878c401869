// The messages of a product with a dense operand, which the two forms of a matrix share.
#pragma once

#include <optional>

#include <sparsa/multiply.hpp>

#include "mpi/halo.hpp"
#include "mpi/transfer.hpp"

namespace sparsa::mpi {

template <class T>
DenseView<T> rows_of(DenseView<T> a, Window rows) {
  return {unchecked,      rows.size(),    a.cols(),  a.data() + rows.first * a.row_stride(),
          a.row_stride(), a.col_stride(), a.device()};
}

/// The buffers for rows of one width that travel in one direction. They are kept from product to
/// product, so that a solver's iterations allocate nothing.
template <Value T>
class Mail {
 public:
  /// `gap` rows part what lower and higher ranks send. The caller may use `spare` more rows.
  Mail(const Exchange& exchange, std::int64_t gap, std::int64_t spare, std::int64_t width,
       Device device)
      : out_(sparsa::Dense<T>::uninitialized(exchange.sent(), width, device)),
        in_(sparsa::Dense<T>::uninitialized(exchange.received() + gap, width, device)),
        spare_(sparsa::Dense<T>::uninitialized(spare, width, device)),
        gap_(gap),
        transfer_(exchange, width * sizeof(T), device) {
    device.synchronize();  // Products may run on other streams.
  }

  std::int64_t width() const { return out_.cols(); }
  DenseView<T> out(Device stream) { return out_.on(stream); }
  DenseView<T> in(Device stream) { return in_.on(stream); }
  DenseView<T> spare(Device stream) { return spare_.on(stream); }

  /// Fills `in` with the rows of the other ranks' x that the halo names.
  template <Index I, class Meanwhile>
  void fetch(const Halo<I>& halo, DenseView<const T> x, Device stream, Meanwhile meanwhile) {
    const auto pack = [&] {
      part_steps::gather_rows(x.on(stream), halo.requested.data(), out(stream));
    };
    transfer_.run(out_.data(), in_.data(), gap_, stream, std::ref(pack), std::ref(meanwhile));
  }

  /// Adds what `pack` leaves in `out`, a row for each ghost in use, to the owners' y.
  template <Index I, class Pack, class Meanwhile>
  void deliver(const Halo<I>& halo, DenseView<T> y, Pack pack, Meanwhile meanwhile) {
    transfer_.run(out_.data(), in_.data(), 0, y.device(), std::ref(pack), std::ref(meanwhile));
    // Rank by rank, since two may send to one row.
    for (const Run& run : halo.exchange.sends()) {
      part_steps::add_to_rows<T>(rows_of(in(y.device()), run.items),
                                 halo.requested.data() + run.items.first, y);
    }
  }

 private:
  sparsa::Dense<T> out_;
  sparsa::Dense<T> in_;
  sparsa::Dense<T> spare_;
  std::int64_t gap_;
  Transfer transfer_;
};

/// What a matrix keeps for its products in one direction.
template <Value T>
class Mailbox {
 public:
  /// Made when a width first comes, on all ranks or on none.
  Mail<T>& get(const Exchange& halo, bool transposed, std::int64_t gap, std::int64_t spare,
               std::int64_t width, Device device) {
    if (mail_ && mail_->width() == width) return *mail_;
    halo.communicator().check();  // A rank that has failed would keep the old one.
    mail_.reset();
    return mail_.emplace(halo.communicator().together(
        [&] { return Mail<T>(transposed ? halo.reversed() : halo, gap, spare, width, device); }));
  }

  /// Runs a product. Outside a `together`, nothing later would tell of a rank that fails in it, so
  /// there it ends with a roll call, unless it cannot fail: after one product of plain vectors,
  /// the next allocate nothing.
  template <class Product>
  void run(const Communicator& ranks, bool of_plain_vectors, Product product) {
    if (ranks.is_together() || (of_plain_vectors && is_broken_in_)) return product();
    ranks.together(product);
    is_broken_in_ = is_broken_in_ || of_plain_vectors;
  }

 private:
  std::optional<Mail<T>> mail_;
  bool is_broken_in_ = false;
};

template <Value T>
struct Mailboxes {
  Mailbox<T>& operator[](detail::Op op) { return op.transposed ? backward : forward; }

  Mailbox<T> forward;
  Mailbox<T> backward;
};

/// y = alpha * op(a) * x + beta * y, on one rank.
template <class Matrix, Value T>
void multiply_locally(T alpha, const Matrix& a, detail::Op op, DenseView<const T> x, T beta,
                      DenseView<T> y) {
  auto operand = sparsa::detail::operand(a);
  operand.conjugated = op.conjugated;
  sparsa::detail::multiply(alpha, op.transposed ? operand.transpose() : operand, x, beta, y);
}

}  // namespace sparsa::mpi
