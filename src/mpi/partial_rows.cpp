#include "mpi/partial_rows.hpp"

#include <sparsa/convert.hpp>

#include "core/instantiate.hpp"

namespace sparsa::mpi {
namespace {

/// For each partial row that is this rank's to add: the row that it is part of, and its own number.
template <Index I>
struct Terms {
  Terms(const Columns& columns, const Halo<I>& halo)
      : stacked(Partition::of_counts(columns.parts.communicator(), columns.count())) {
    const std::int64_t first = stacked.own().first;
    std::vector<std::int64_t> offered(halo.used.begin(), halo.used.end());
    for (std::int64_t& number : offered) number += first;
    numbers = halo.exchange.reversed()(offered.data()).to_vector();
    const std::vector<I> requested = halo.requested.to_vector();
    rows.assign(requested.begin(), requested.end());
    for (std::int64_t row = 0; row < columns.own.size(); ++row) {
      rows.push_back(row);
      numbers.push_back(first + columns.own.first + row);
    }
  }

  Partition stacked;
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> numbers;
};

}  // namespace

template <Value T, Index I>
Csr<T, I> summing_matrix(const detail::StoredRows<T, I>& p) {
  const Terms<I> terms(p.columns(), p.halo());
  const Coo<T, std::int64_t> ones(p.columns().own.size(), terms.stacked.size(), terms.rows,
                                  terms.numbers, std::vector<T>(terms.rows.size(), 1));
  return {terms.stacked, sparsa::to_csr(ones), p.local.device()};
}

#define SPARSA_INSTANTIATE(T, I) template Csr<T, I> summing_matrix(const detail::StoredRows<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
