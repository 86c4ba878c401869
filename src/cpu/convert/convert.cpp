#include "cpu/convert/convert.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/convert/column_strips.hpp"
#include "cpu/convert/group_by_row.hpp"
#include "cpu/convert/sort_rows.hpp"
#include "cpu/row_parts.hpp"

namespace sparsa::cpu {
namespace {

using std::int64_t;

template <Index I>
bool ascends(const I* keys, int64_t count) {
  std::atomic<bool> sorted = true;
  for_each_part(count - 1, part_count(count), [&](int, int64_t first, int64_t last) {
    constexpr int64_t stretch = 4096;  // Checked without a branch, which lets it use vectors.
    for (; first < last && sorted.load(std::memory_order_relaxed); first += stretch) {
      I steps = 0;
      for (int64_t k = first; k < lesser(first + stretch, last); ++k)
        steps |= keys[k + 1] - keys[k];
      if (steps < 0) sorted = false;
    }
  });
  return sorted;
}

/// For entries whose rows ascend.
template <Index I>
Buffer<I> offsets_of(const I* row_of, I nnz, I rows) {
  Buffer<I> offsets(rows + int64_t{1}, Device::cpu());
  const int parts = part_count(int64_t{nnz} + rows);
  for_each_part(nnz, parts, [=, starts = offsets.data()](int part, int64_t first, int64_t last) {
    // A slice owns the offsets of the rows that start within it. Writing for every entry, the last
    // first, needs no branch; a row without entries then starts where the next one does.
    const int64_t first_owned = first == 0 ? 0 : row_of[first - 1] + int64_t{1};
    const int64_t last_owned = part + 1 == parts ? rows : last == 0 ? -1 : row_of[last - 1];
    std::fill(starts + first_owned, starts + last_owned + 1, static_cast<I>(last));
    first = lower_bound(row_of, first, last, first_owned);
    for (int64_t k = last - 1; k >= first; --k) starts[row_of[k]] = static_cast<I>(k);
    I start = static_cast<I>(last);
    for (int64_t row = last_owned; row >= first_owned; --row) {
      starts[row] = start = lesser(start, starts[row]);
    }
  });
  return offsets;
}

/// `count` elements in a buffer of their own, which is `spare` if that is just they.
template <class Element>
Buffer<Element> taken_or_copied(const Element* elements, int64_t count, Buffer<Element> spare) {
  if (spare.size() == count) return spare;
  return {elements, count, Device::cpu(), Device::cpu()};
}

template <Value T, Index I>
Rows<T, I> rows_of(CooView<const T, I> a, Buffer<I> spare_columns, Buffer<T> spare_values) {
  const auto rows = static_cast<I>(a.rows());
  const auto nnz = static_cast<I>(a.nnz());
  if (ascends(a.row_indices(), nnz)) {
    return {offsets_of(a.row_indices(), nnz, rows),
            taken_or_copied(a.col_indices(), nnz, std::move(spare_columns)),
            taken_or_copied(a.values(), nnz, std::move(spare_values))};
  }
  return group_by_row(rows, nnz, a.row_indices(), a.values(),
                      [columns = a.col_indices()](int64_t first, int64_t last, auto body) {
                        for (I k = static_cast<I>(first); k < last; ++k) body(k, columns[k]);
                      });
}

/// Slices of rows, and how many entries those before each slice lose to duplicates.
template <Index I>
struct Losses {
  std::vector<I> first_rows;
  std::vector<I> before;
};

/// The elements that lie beside a column of 0 or more.
template <class Element, Index I>
Buffer<Element> kept(const Element* elements, Pattern<I> a, const Losses<I>& lost) {
  Buffer<Element> result(a.nnz - lost.before.back(), Device::cpu());
  for_each_task(std::ssize(lost.before) - 1, part_count(a), [&](int64_t slice) {
    const I first = a.offsets[lost.first_rows[slice]];
    const I last = a.offsets[lost.first_rows[slice + 1]];
    Element* const to = result.data() + (first - lost.before[slice]);
    const I count = last - first - (lost.before[slice + 1] - lost.before[slice]);
    for (I k = first, at = 0; at < count; ++k) {
      to[at] = elements[k];
      at += a.indices[k] >= 0 ? 1 : 0;
    }
  });
  return result;
}

template <Index I>
Buffer<I> kept_offsets(Pattern<I> a) {
  Buffer<I> offsets(a.rows + int64_t{1}, Device::cpu());
  for_each_row(a, [a, lengths = offsets.data()](I row) {
    lengths[row] =
        static_cast<I>(std::count_if(a.indices + a.offsets[row], a.indices + a.offsets[row + 1],
                                     [](I column) { return column >= 0; }));
  });
  offsets.data()[a.rows] = 0;
  exclusive_scan(Backend{}, offsets.data(), offsets.size());
  return offsets;
}

template <Value T, Index I>
void sort_and_sum(Backend backend, Rows<T, I>& rows, I cols) {
  const Pattern<I> a{static_cast<I>(rows.offsets.size() - 1), cols,
                     static_cast<I>(rows.indices.size()), rows.offsets.data(), rows.indices.data()};
  const int threads = part_count(a);
  const int slices = threads == 1 ? 1 : 8 * threads;
  Losses<I> lost{std::vector<I>(slices + 1), std::vector<I>(slices + 1)};
  for (int s = 0; s <= slices; ++s) lost.first_rows[s] = first_row(a, s, slices);
  for_each_task(slices, threads, [&](int64_t s) {
    lost.before[s + 1] = sort_rows(a.offsets, lost.first_rows[s], lost.first_rows[s + 1],
                                   rows.indices.data(), native(backend, rows.values.data()));
  });
  std::inclusive_scan(lost.before.begin(), lost.before.end(), lost.before.begin());
  if (lost.before.back() == 0) return;

  // One array at a time, so that the old values are gone before the new indices come.
  rows.values = kept(rows.values.data(), a, lost);
  Buffer<I> offsets = kept_offsets(a);
  rows.indices = kept(a.indices, a, lost);
  rows.offsets = std::move(offsets);
}

template <Value T, Index I>
Csr<T, I> adopt(int64_t cols, Rows<T, I> rows) {
  const int64_t count = rows.offsets.size() - 1;
  return {unchecked,
          count,
          cols,
          std::move(rows.offsets),
          std::move(rows.indices),
          std::move(rows.values)};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a) {
  return compress<T, I>(backend, a, {}, {});
}

template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a, Buffer<I> columns, Buffer<T> values) {
  if (a.nnz() == 0) return {a.rows(), a.cols()};
  Rows<T, I> rows = rows_of(a, std::move(columns), std::move(values));
  sort_and_sum(backend, rows, static_cast<I>(a.cols()));
  return adopt(a.cols(), std::move(rows));
}

template <Value T, Index I>
Csr<T, I> transpose(Backend /*backend*/, CsrView<const T, I> a) {
  if (a.nnz() == 0) return {a.cols(), a.rows()};
  const Pattern<I> p = pattern(a);
  if (const int64_t strips = strip_count(p))
    return adopt(a.rows(), transpose_in_strips(p, a.values(), strips));
  return adopt(a.rows(), group_by_row(p.cols, p.nnz, p.indices, a.values(),
                                      [p](int64_t first, int64_t last, auto body) {
                                        for_each_entry_in(p, first, last,
                                                          [=](I row, I k) { body(k, row); });
                                      }));
}

#define SPARSA_INSTANTIATE(T, I)                              \
  template Csr<T, I> transpose(Backend, CsrView<const T, I>); \
  template Csr<T, I> compress(Backend, CooView<const T, I>);  \
  template Csr<T, I> compress(Backend, CooView<const T, I>, Buffer<I>, Buffer<T>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
