// Dense matrices and vectors whose rows are spread over the ranks.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <sparsa/dot.hpp>
#include <sparsa/mpi/partition.hpp>
#include <sparsa/operators.hpp>
#include <sparsa/reductions.hpp>

namespace sparsa::mpi {
namespace detail {

/// The root of the sum of the ranks' squares.
double combined_norm(const Communicator& ranks, double own);

template <Value T>
T combined_sum(const Communicator& ranks, T own) {
  std::complex<double> sum = own;
  ranks.sum(std::span(reinterpret_cast<double*>(&sum), 2));
  if constexpr (ComplexValue<T>) {
    return static_cast<T>(sum);
  } else {
    return static_cast<T>(sum.real());
  }
}

/// `x` has this rank's rows under `from`; the result has them under `to`.
template <Value T>
sparsa::Dense<T> moved_rows(DenseView<const T> x, const Partition& from, const Partition& to);

/// The same for the rows of the transpose.
template <Value T>
sparsa::Dense<T> moved_columns(DenseView<const T> x, const Partition& from, const Partition& to);

}  // namespace detail

/// `Local`, a sparsa::Dense or sparsa::Vector, holds this rank's rows. Move-only.
template <class Local>
class Spread {
 public:
  using value_type = typename Local::value_type;

  Spread() = default;

  /// Takes what `Local` takes after its number of rows: `Vector<double>(rows, 1.0, device)`.
  template <class... Rest>
    requires std::constructible_from<Local, std::int64_t, const Rest&...>
  explicit Spread(const Partition& rows, const Rest&... rest)
      : Spread(rows,
               rows.communicator().together([&] { return Local(rows.own().size(), rest...); })) {}

  /// Adopts this rank's rows.
  Spread(const Partition& rows, Local local) : Spread(unchecked, rows, std::move(local)) {
    communicator().together([&] {
      sparsa::detail::check_length("this rank's rows", local_.rows(), rows.own().size());
      detail::check_agreed(communicator(), cols(), "number of columns");
    });
  }
  Spread(Unchecked, Partition rows, Local local)
      : rows_(std::move(rows)), local_(std::move(local)) {}

  // These involve no other rank.
  std::int64_t rows() const { return rows_.size(); }
  std::int64_t cols() const { return local_.cols(); }
  std::int64_t size() const { return rows() * cols(); }
  const Partition& row_parts() const { return rows_; }
  const Communicator& communicator() const { return rows_.communicator(); }
  Device device() const { return local_.device(); }
  /// A view of this rank's rows, for any of sparsa's element-wise work.
  auto local() { return local_.view(); }
  auto local() const { return local_.view(); }

  Spread to(Device device) const {
    return with_local([&] { return local_.to(device); });
  }
  Spread clone() const { return to(device()); }

  /// Whether no rank has its rows on a GPU. Only the first call involves the others.
  bool is_on_cpus() const {
    if (!is_on_cpus_) is_on_cpus_ = communicator().sum(device().is_gpu() ? 1 : 0) == 0;
    return *is_on_cpus_;
  }

  /// Another one, spread alike, with the rows that `make` returns.
  template <class Make>
  Spread with_local(Make make) const {
    return communicator().together([&] { return Spread(rows_, Local(make())); });
  }

 private:
  Partition rows_;
  Local local_;
  mutable std::optional<bool> is_on_cpus_;
};

template <Value T>
using Vector = Spread<sparsa::Vector<T>>;

template <Value T>
using Dense = Spread<sparsa::Dense<T>>;

/// The Frobenius norm. Neither overflows nor underflows when the answer is representable.
template <class Local>
auto norm(const Spread<Local>& x) {
  return x.communicator().together([&] {
    const auto own = sparsa::norm(x.local());
    return static_cast<decltype(own)>(detail::combined_norm(x.communicator(), own));
  });
}

template <class Local>
auto sum(const Spread<Local>& x) {
  return x.communicator().together(
      [&] { return detail::combined_sum(x.communicator(), sparsa::sum(x.local())); });
}

/// The sum of conj(x[i]) * y[i].
template <Value T>
T dot(const Vector<T>& x, const Vector<T>& y) {
  detail::check_same_parts(x.row_parts(), y.row_parts(), "the vectors");
  return x.communicator().together(
      [&] { return detail::combined_sum(x.communicator(), sparsa::dot(x.local(), y.local())); });
}

/// y += alpha * x.
template <class Local>
void axpy(typename Local::value_type alpha, const Spread<Local>& x, Spread<Local>& y) {
  detail::check_same_parts(x.row_parts(), y.row_parts(), "the rows of the terms");
  y.communicator().together([&] { y.local() += alpha * x.local(); });
}

// Unlike those of one process, these operators compute at once.

template <sparsa::detail::Number S, class Local>
Spread<Local> operator*(S number, const Spread<Local>& x) {
  return x.with_local([&] { return number * x.local(); });
}

template <class Local>
Spread<Local> operator+(const Spread<Local>& x, const Spread<Local>& y) {
  detail::check_same_parts(x.row_parts(), y.row_parts(), "the rows of the terms");
  return x.with_local([&] { return x.local() + y.local(); });
}

template <class Local>
Spread<Local> operator-(const Spread<Local>& x, const Spread<Local>& y) {
  detail::check_same_parts(x.row_parts(), y.row_parts(), "the rows of the terms");
  return x.with_local([&] { return x.local() - y.local(); });
}

/// A copy that is spread in another way.
template <class Local>
Spread<Local> redistribute(const Spread<Local>& x, const Partition& rows) {
  using T = typename Local::value_type;
  return x.communicator().together([&] {
    const auto moved = detail::moved_rows<T>(x.local(), x.row_parts(), rows);
    return Spread<Local>(unchecked, rows, Local(sparsa::detail::lazy(moved)));
  });
}

/// The transpose of X, with its rows spread as `rows` says.
template <Value T>
Dense<T> transposed(const Dense<T>& x, const Partition& rows) {
  return {unchecked, rows, detail::moved_columns<T>(x.local(), x.row_parts(), rows)};
}

}  // namespace sparsa::mpi
