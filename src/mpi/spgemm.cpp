// Each rank multiplies its rows of A by its extension of B, in one product of one process. The
// numbering keeps the global order, so every sum has the terms, in the order, that it would there.

#include <sparsa/mpi/spgemm.hpp>

#include <numeric>

#include <sparsa/add.hpp>

#include "core/instantiate.hpp"
#include "mpi/extension.hpp"
#include "mpi/numbering.hpp"
#include "mpi/partial_rows.hpp"

namespace sparsa::mpi {
namespace {

template <Value T, Index I, class Use>
auto with_rows_at(const Partition& rows, const CsrView<T, I>& a, Use use) {
  if (rows == a.row_parts()) return detail::with_stored(a, use);
  return detail::with_stored(redistribute(a, rows, a.col_parts()), use);
}

template <Value T, Index I, class Use>
auto with_factors(const CsrView<T, I>& a, const CsrView<T, I>& b, Use use) {
  sparsa::detail::product_extent({a.rows(), a.cols()}, {b.rows(), b.cols()});
  return detail::with_stored(a, [&](const detail::StoredRows<T, I>& left) {
    sparsa::detail::check_same_place(a.device(), b.device());
    return with_rows_at(a.col_parts(), b,
                        [&](const detail::StoredRows<T, I>& right) { return use(left, right); });
  });
}

/// P^H * A * B.
template <Value T, Index I>
sparsa::Csr<T, I> triple_product(const sparsa::Csr<T, I>& p, const sparsa::Csr<T, I>& a,
                                 sparsa::CsrView<const T, I> b) {
  return starts_from_left(p, b) ? (p.adjoint() * a) * b : p.adjoint() * (a * b);
}

/// The work of the rows before each, where an entry and a row count as a product too.
template <Index I>
struct RowWork {
  RowWork(LocalPattern<I> a, const Columns& columns, const Halo<I>& halo, LocalPattern<I> b) {
    const auto download = [](const I* array, std::int64_t count, Device device) {
      return Buffer<I>(array, count, device, Device::cpu());
    };
    std::vector<I> lengths(columns.count());
    const Buffer<I> fetched = fetch_lengths(halo, b);
    for (std::int64_t k = 0; k < fetched.size(); ++k) lengths[halo.used[k]] = fetched.data()[k];
    const Buffer<I> b_offsets = download(b.offsets, b.rows + 1, b.device);
    for (std::int64_t row = 0; row < b.rows; ++row) {
      lengths[columns.own.first + row] = b_offsets.data()[row + 1] - b_offsets.data()[row];
    }

    const Buffer<I> offsets = download(a.offsets, a.rows + 1, a.device);
    const Buffer<I> indices = download(a.indices, a.nnz, a.device);
    for (std::int64_t row = 0; row < a.rows; ++row) {
      const I last = offsets.data()[row + 1];
      for (I k = offsets.data()[row]; k < last; ++k) products += lengths[indices.data()[k]];
      before.push_back(products + last + row + 1);
    }
  }

  std::int64_t products = 0;
  std::vector<std::int64_t> before{0};
};

template <Value T, Index I>
sparsa::CsrView<const T, I> renumbered(const detail::StoredRows<T, I>& a, const Numbering& to,
                                       Buffer<I>& indices) {
  const sparsa::Csr<T, I>& local = a.local;
  indices = {local.nnz(), local.device()};
  renumber(local.indices(), local.nnz(), a.columns(), to, indices.data(), local.device());
  return {unchecked,       local.rows(),   to.columns().count(), local.nnz(),
          local.offsets(), indices.data(), local.values(),       local.device()};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> multiply(const CsrView<T, I>& a, const CsrView<T, I>& b) {
  return with_factors(a, b, [&](const auto& left, const auto& right) {
    auto pattern =
        extend_for_product<I>(left.columns(), left.halo(), right.local.view(), right.columns());
    Extension<T, I> extension(pattern);
    return Csr<T, I>(unchecked, a.row_parts(), std::move(pattern.result_columns),
                     sparsa::multiply(left.local, extension.filled(right.local)));
  });
}

template <Value T, Index I>
Csr<T, I> galerkin_product(const CsrView<T, I>& a, const CsrView<T, I>& p) {
  sparsa::detail::product_extent({p.cols(), p.rows()}, {a.rows(), a.cols()});
  return with_factors(a, p, [&](const auto& middle, const auto& right) {
    auto pattern =
        extend_for_product<I>(middle.columns(), middle.halo(), right.local.view(), right.columns());
    Extension<T, I> extension(pattern);
    const auto extended = extension.filled(right.local);
    return with_rows_at(a.row_parts(), p, [&](const auto& left) {
      const Csr<T, I> sum = summing_matrix(left);
      return sum * Csr<T, I>(unchecked, sum.col_parts(), std::move(pattern.result_columns),
                             triple_product(left.local, middle.local, extended));
    });
  });
}

template <Value T, Index I>
ProductWork product_work(const CsrView<T, I>& a, const CsrView<T, I>& b) {
  return with_factors(a, b, [&](const auto& left, const auto& right) {
    const RowWork<I> work(left.local.view(), left.columns(), left.halo(), right.local.view());
    const auto work_before = [&, own = a.row_parts().own()](std::int64_t row) {
      return static_cast<double>(work.before[std::clamp(row, own.first, own.last) - own.first]);
    };
    return ProductWork{a.communicator().sum(work.products),
                       Partition::balanced(a.communicator(), a.rows(), work_before)};
  });
}

template <Value T, Index I>
Csr<T, I> add(std::type_identity_t<T> alpha, const CsrView<T, I>& a, std::type_identity_t<T> beta,
              const CsrView<T, I>& b) {
  detail::check_same_parts(a.row_parts(), b.row_parts(), "the rows of the terms");
  detail::check_same_parts(a.col_parts(), b.col_parts(), "the columns of the terms");
  return detail::with_stored(a, [&](const auto& left) {
    return detail::with_stored(b, [&](const auto& right) {
      const Numbering both(a.col_parts(), {left.columns().ghosts, right.columns().ghosts});
      std::array<Buffer<I>, 2> indices;
      return Csr<T, I>(unchecked, a.row_parts(), both.columns(),
                       sparsa::add(alpha, renumbered(left, both, indices[0]), beta,
                                   renumbered(right, both, indices[1])));
    });
  });
}

#define SPARSA_INSTANTIATE(T, I)                                                   \
  template Csr<T, I> multiply(const CsrView<T, I>&, const CsrView<T, I>&);         \
  template Csr<T, I> galerkin_product(const CsrView<T, I>&, const CsrView<T, I>&); \
  template ProductWork product_work(const CsrView<T, I>&, const CsrView<T, I>&);   \
  template Csr<T, I> add(T, const CsrView<T, I>&, T, const CsrView<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
