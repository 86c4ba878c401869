#include "gpu/spgemm/spilled_rows.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "gpu/convert/convert.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"

namespace sparsa::gpu::product {
namespace {

/// The entries of the chosen rows of A, numbered from zero, and where their products start.
template <Index I>
struct ChosenEntries {
  Buffer<I> chosen_row;
  Buffer<I> position;  ///< In A.
  Buffer<I> source;    ///< Of its first product, in B.
  Buffer<std::int64_t> first_product;
  std::vector<std::int64_t> first_product_of_row;
  std::vector<I> first_entry_of_row;
};

template <Index I>
ChosenEntries<I> choose_entries(Backend backend, Pattern<I> a, Pattern<I> b,
                                const Buffer<I>& rows) {
  const Device device = backend.device;
  const I* const row = rows.data();
  const std::int64_t row_count = rows.size();
  Buffer<I> first_entries(row_count + 1, device);
  I* const first_entry = first_entries.data();
  for_each(backend, row_count + 1, [=] __device__(std::int64_t r) {
    first_entry[r] = r < row_count ? a.length(row[r]) : 0;
  });
  exclusive_scan(backend, first_entry, row_count + 1);
  std::vector<I> first_entry_of_row = first_entries.to_vector();
  const I count = first_entry_of_row.back();

  ChosenEntries<I> chosen{{count, device},
                          {count, device},
                          {count, device},
                          Buffer<std::int64_t>::zeros(std::int64_t{count} + 1, device),
                          {},
                          std::move(first_entry_of_row)};
  I* const chosen_row = chosen.chosen_row.data();
  I* const position = chosen.position.data();
  I* const source = chosen.source.data();
  std::int64_t* const first_product = chosen.first_product.data();
  const Pattern<I> by_row{static_cast<I>(row_count), a.cols, count, first_entry, nullptr};
  for_each_entry(backend, by_row, [=] __device__(I r, I e) {
    chosen_row[e] = r;
    position[e] = a.offsets[row[r]] + (e - first_entry[r]);
    const I b_row = a.indices[position[e]];
    source[e] = b.offsets[b_row];
    first_product[e] = b.length(b_row);
  });
  exclusive_scan(backend, first_product, chosen.first_product.size());

  Buffer<std::int64_t> of_rows(row_count + 1, device);
  std::int64_t* const of_row = of_rows.data();
  for_each(backend, row_count + 1,
           [=] __device__(std::int64_t r) { of_row[r] = first_product[first_entry[r]]; });
  chosen.first_product_of_row = of_rows.to_vector();
  return chosen;
}

/// The chosen rows [first, last) of A, times B.
template <Value T, Index I>
Csr<T, I> multiply_batch(Backend backend, CsrView<const T, I> left, CsrView<const T, I> right,
                         const ChosenEntries<I>& chosen, std::int64_t first, std::int64_t last) {
  const Device device = backend.device;
  const std::int64_t skipped = chosen.first_product_of_row[first];
  const std::int64_t count = chosen.first_product_of_row[last] - skipped;
  Buffer<I> rows(count, device);
  Buffer<I> cols(count, device);
  Buffer<T> values(count, device);

  const auto a = native(backend, left);
  const auto b = native(backend, right);
  I* const row = rows.data();
  I* const col = cols.data();
  auto* const value = native(backend, values.data());
  const I* const chosen_row = chosen.chosen_row.data();
  const I* const position = chosen.position.data();
  const I* const source = chosen.source.data();
  const std::int64_t* const first_product = chosen.first_product.data();

  // The batch's products as a pattern, with a row for each of its entries of A.
  const std::int64_t first_entry = chosen.first_entry_of_row[first];
  Buffer<I> starts(chosen.first_entry_of_row[last] - first_entry + 1, device);
  I* const start = starts.data();
  for_each(backend, starts.size(), [=] __device__(std::int64_t e) {
    start[e] = static_cast<I>(first_product[first_entry + e] - skipped);
  });
  const Pattern<I> by_entry{static_cast<I>(starts.size() - 1), b.cols, static_cast<I>(count), start,
                            nullptr};
  for_each_entry(backend, by_entry, [=] __device__(I entry, I p) {
    const std::int64_t e = first_entry + entry;
    const I k = source[e] + (p - start[entry]);
    row[p] = static_cast<I>(chosen_row[e] - first);
    col[p] = b.indices[k];
    value[p] = a.values[position[e]] * b.values[k];
  });
  return compress(backend, CooView<const T, I>(unchecked, last - first, b.cols, count, row, col,
                                               values.data(), device));
}

template <Index I>
void scatter_lengths(Backend backend, Pattern<I> batch, const I* rows, I* lengths) {
  for_each(backend, batch.rows,
           [=] __device__(std::int64_t r) { lengths[rows[r]] = batch.length(static_cast<I>(r)); });
}

template <class V, Index I>
void scatter_entries(Backend backend, NativeCsr<V, I> batch, const I* rows,
                     const Filling<V, I>& job) {
  for_each_entry<I>(backend, batch, [=] __device__(I r, I k) {
    const I target = job.offsets[rows[r]] + (k - batch.offsets[r]);
    job.values[target] = batch.values[k];
    if (!job.has_pattern) job.indices[target] = batch.indices[k];
  });
}

}  // namespace

template <Value T, Index I>
SpilledRows<T, I>::SpilledRows(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                               const std::vector<I>& rows) {
  if (rows.empty()) return;
  rows_ = Buffer<I>(rows, backend.device);
  const ChosenEntries<I> chosen = choose_entries(backend, pattern(a), pattern(b), rows_);
  const std::vector<std::int64_t>& starts = chosen.first_product_of_row;
  // Sorting a triplet takes about four times the memory of an entry. One row never has more
  // products than B has entries.
  const std::int64_t budget = greater((a.nnz() + b.nnz()) / 4, 1 << 22);
  const std::int64_t quick_rows = most_rows_in_one_key<I>(b.cols());
  const auto end_within = [&](std::int64_t first, std::int64_t products) {
    return greater(segment_of(starts.data(), first, std::ssize(starts), starts[first] + products),
                   first + 1);
  };
  for (std::int64_t first = 0; first < rows_.size();) {
    // Up to half a batch is given up for a quicker sort.
    const bool can_be_quick = end_within(first, budget / 2) - first <= quick_rows;
    const std::int64_t last =
        first + lesser(end_within(first, budget) - first, can_be_quick ? quick_rows : INT64_MAX);
    batches_.push_back({rows_.data() + first, multiply_batch(backend, a, b, chosen, first, last)});
    first = last;
  }
}

template <Value T, Index I>
void SpilledRows<T, I>::write_lengths(Backend backend, I* lengths) const {
  for (const Batch& batch : batches_)
    scatter_lengths(backend, pattern(batch.product.view()), batch.rows, lengths);
}

template <Value T, Index I>
void SpilledRows<T, I>::fill(Backend backend, const FillingOf<T, I>& job) const {
  for (const Batch& batch : batches_)
    scatter_entries(backend, native(backend, batch.product.view()), batch.rows, job);
}

#define SPARSA_INSTANTIATE(T, I) template class SpilledRows<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
