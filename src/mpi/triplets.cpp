#include "mpi/triplets.hpp"

#include <algorithm>
#include <numeric>

#include <sparsa/convert.hpp>

#include "core/instantiate.hpp"
#include "mpi/exchange.hpp"
#include "mpi/numbering.hpp"

namespace sparsa::mpi {
namespace {

constexpr Device host = Device::cpu();

template <Value T>
std::int64_t count_of(const Batches<T>& batches) {
  std::int64_t count = 0;
  for (const Triplets<T>& batch : batches) count += batch.nnz();
  return count;
}

/// Triplet number n, whose row is r, goes to the owner of `key(n, r)`. Batches are freed
/// as they are packed.
template <Value T, class Key>
Arrived<T> send(const Partition& owners, Batches<T> batches, Key key) {
  const auto for_each_triplet = [&](auto visit, auto after_batch) {
    std::int64_t number = 0;
    int owner = 0;
    for (Triplets<T>& batch : batches) {
      for (std::int64_t k = 0; k < batch.nnz(); ++k) {
        const std::int64_t index = key(number++, batch.row_indices()[k]);
        if (!owners.of(owner).contains(index)) owner = owners.owner(index);
        visit(owner, batch, k);
      }
      after_batch(batch);
    }
  };
  std::vector<std::int64_t> next(owners.communicator().size());
  for_each_triplet([&](int owner, const auto&, std::int64_t) { ++next[owner]; }, [](auto&) {});
  const Exchange exchange(owners.communicator(), next);
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});

  Arrived<T> all{{exchange.sent(), host}, {exchange.sent(), host}, {exchange.sent(), host}};
  const auto place = [&](int owner, const Triplets<T>& batch, std::int64_t k) {
    const std::int64_t at = next[owner]++;
    all.rows.data()[at] = batch.row_indices()[k];
    all.cols.data()[at] = batch.col_indices()[k];
    all.values.data()[at] = batch.values()[k];
  };
  for_each_triplet(place, [](Triplets<T>& batch) { batch = {}; });
  all.rows = exchange(all.rows.data());
  all.cols = exchange(all.cols.data());
  all.values = exchange(all.values.data());
  return all;
}

template <Value T>
Arrived<T> send_to_owners(const Partition& rows, Batches<T> batches) {
  return send(rows, std::move(batches), [](std::int64_t, std::int64_t row) { return row; });
}

/// An entry and a row count the same. A sample of the entries is enough, and quick to sort.
template <Value T>
Partition balanced_by_entries(const Communicator& ranks, std::int64_t rows,
                              const Batches<T>& batches) {
  constexpr std::int64_t most_samples = 1 << 16;
  const std::int64_t step = count_of(batches) / most_samples + 1;
  std::vector<std::int64_t> sample;
  std::int64_t k = 0;
  for (const Triplets<T>& batch : batches) {
    for (; k < batch.nnz(); k += step) sample.push_back(batch.row_indices()[k]);
    k -= batch.nnz();
  }
  std::ranges::sort(sample);
  return Partition::balanced(ranks, rows, [&](std::int64_t row) {
    const auto entries = (std::ranges::lower_bound(sample, row) - sample.begin()) * step;
    return static_cast<double>(entries) + (ranks.rank() == 0 ? static_cast<double>(row) : 0);
  });
}

}  // namespace

Partition default_columns(const Partition& rows, std::int64_t cols) {
  detail::check_agreed(rows.communicator(), cols, "number of columns");
  return cols == rows.size() ? rows : Partition::even(rows.communicator(), cols);
}

template <Value T>
Arrived<T> deal_out(const Communicator& ranks, Batches<T> batches) {
  const Partition shares = Partition::even(ranks, ranks.sum(count_of(batches)));
  return send(shares, std::move(batches), [](std::int64_t number, std::int64_t) { return number; });
}

template <Value T, Index I>
Csr<T, I> assemble(const Communicator& ranks, std::int64_t rows, std::int64_t cols,
                   Batches<T> batches, Device device) {
  const Partition row_parts = balanced_by_entries(ranks, rows, batches);
  const Window own = row_parts.own();
  Arrived<T> all = send_to_owners(row_parts, std::move(batches));
  sparsa::detail::check_sizes<I>(own.size(), 0, all.values.size());

  Buffer<I> local_rows(all.rows.size(), host);
  std::ranges::transform(span_of(all.rows), local_rows.data(),
                         [&](std::int64_t row) { return static_cast<I>(row - own.first); });
  all.rows = {};
  Numbering numbering(default_columns(row_parts, cols), {span_of(all.cols)});
  const Coo<T, I> local(unchecked, own.size(), numbering.columns().count(), std::move(local_rows),
                        numbering.of<I>(span_of(all.cols)), std::move(all.values));
  all.cols = {};
  return {unchecked, row_parts, std::move(numbering).columns(), sparsa::to_csr(local).to(device)};
}

template <Value T>
sparsa::Dense<T> assemble_dense(const Partition& rows, std::int64_t cols, Batches<T> batches) {
  const Arrived<T> all = send_to_owners(rows, std::move(batches));
  const Window own = rows.own();
  sparsa::Dense<T> local(own.size(), cols);
  const DenseView<T> elements = local.view();
  for (std::int64_t k = 0; k < all.values.size(); ++k) {
    T& element = elements(all.rows.data()[k] - own.first, all.cols.data()[k]);
    // A sum would turn a negative zero into a positive one.
    element = element == T() ? all.values.data()[k] : element + all.values.data()[k];
  }
  return local;
}

template <Value T>
Batches<T> elements_of(const Partition& rows, DenseView<const T> local, const Placement& place) {
  Buffer<std::int64_t> row_of(local.size(), host);
  Buffer<std::int64_t> col_of(local.size(), host);
  const std::int64_t first = rows.own().first;
  for (std::int64_t k = 0; k < local.size(); ++k) {
    std::tie(row_of.data()[k], col_of.data()[k]) =
        place(first + k / local.cols(), k % local.cols());
  }
  Batches<T> batches;
  batches.emplace_back(unchecked, INT64_MAX, INT64_MAX, std::move(row_of), std::move(col_of),
                       sparsa::detail::pack(local, host, Layout::row_major));
  return batches;
}

#define SPARSA_INSTANTIATE_VALUES(T)                                                    \
  template Arrived<T> deal_out(const Communicator&, Batches<T>);                        \
  template sparsa::Dense<T> assemble_dense(const Partition&, std::int64_t, Batches<T>); \
  template Batches<T> elements_of(const Partition&, DenseView<const T>, const Placement&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_VALUES)

#define SPARSA_INSTANTIATE(T, I) \
  template Csr<T, I> assemble(const Communicator&, std::int64_t, std::int64_t, Batches<T>, Device);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
