// A radix sort makes a pass for each 8 bits of the row and the column. That is for small shapes and
// for long rows. Otherwise it only groups the triplets by row, unless they come so, and each finds
// its place in its row by counting those that go before it.

#include "gpu/convert/sort_positions.hpp"

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/convert/convert.hpp"
#include "gpu/primitives/reduce.cuh"
#include "gpu/runtime/algorithms.hpp"
#include "portable/grouping.hpp"

namespace sparsa::gpu {
namespace {

using portable::gather;
using portable::iota;
using portable::offsets_of;

constexpr int longest_counted_row = 512;

template <Index I>
bool is_small(Positions<I> a) {
  return a.rows <= most_rows_in_one_key<std::int32_t>(a.cols);
}

/// Leaves out the offsets.
template <Index I>
SortedPositions<I> sort_by_radix(Backend backend, Positions<I> a) {
  const Device device = backend.device;
  Buffer<I> order = iota<I>(backend, a.count);
  if (a.rows > most_rows_in_one_key<I>(a.cols)) {
    Buffer<I> keys(a.col_of, a.count, device, device);
    sort_by_key(backend, keys, order, a.cols);
    keys = gather(backend, a.row_of, order);
    sort_by_key(backend, keys, order, a.rows);
    return {std::move(keys), gather(backend, a.col_of, order), std::move(order), {}};
  }

  // With the row and the column in one key, nothing has to be gathered.
  const auto width = static_cast<I>(a.cols);
  Buffer<I> keys(a.count, device);
  I* const unsorted = keys.data();
  for_each(backend, a.count,
           [=] __device__(std::int64_t k) { unsorted[k] = a.row_of[k] * width + a.col_of[k]; });
  sort_by_key(backend, keys, order, a.rows * a.cols);
  Buffer<I> sorted_cols(a.count, device);
  I* const key = keys.data();
  I* const col = sorted_cols.data();
  for_each(backend, a.count, [=] __device__(std::int64_t k) {
    col[k] = key[k] % width;
    key[k] /= width;
  });
  return {std::move(keys), std::move(sorted_cols), std::move(order), {}};
}

/// For each row, how many triplets the long rows before it have; then their total.
template <Index I>
Buffer<I> count_in_long_rows(Backend backend, const Buffer<I>& offsets) {
  Buffer<I> counts(offsets.size(), backend.device);
  const std::int64_t rows = offsets.size() - 1;
  const I* const offset = offsets.data();
  I* const count = counts.data();
  for_each(backend, rows + 1, [=] __device__(std::int64_t row) {
    const I length = row < rows ? offset[row + 1] - offset[row] : 0;
    count[row] = length > longest_counted_row ? length : 0;
  });
  exclusive_scan(backend, count, rows + 1);
  return counts;
}

/// The rows of `a` ascend. Triplet k came from `origin[k]`, or from k if that is null.
template <Index I>
void sort_within_rows(Backend backend, Positions<I> a, const I* origin,
                      SortedPositions<I>& sorted) {
  const Device device = backend.device;
  const Buffer<I> in_long_rows = count_in_long_rows(backend, sorted.offsets);
  const I* const aside_before = in_long_rows.data();
  Buffer<I> aside(fetch(aside_before + a.rows, device), device);
  I* const put_aside = aside.data();
  const I* const offset = sorted.offsets.data();
  I* const col = sorted.cols.data();
  I* const order = sorted.order.data();
  const auto move = [=] __device__(I from, I to) {
    col[to] = a.col_of[from];
    order[to] = origin != nullptr ? origin[from] : from;
  };
  for_each(backend, a.count, [=] __device__(std::int64_t triplet) {
    const auto k = static_cast<I>(triplet);
    const I row = a.row_of[k];
    const I first = offset[row];
    const I length = offset[row + 1] - first;
    if (length > longest_counted_row) {
      put_aside[aside_before[row] + (k - first)] = k;
      return;
    }
    const I* const others = a.col_of + first;
    const auto own_place = static_cast<int>(k - first);
    const I own = others[own_place];
    int before = 0;
#pragma unroll 4
    for (int other = 0; other < static_cast<int>(length); ++other) {
      before += others[other] < own + (other < own_place ? 1 : 0) ? 1 : 0;
    }
    move(k, first + before);
  });
  if (aside.empty()) return;

  const Buffer<I> rows = gather(backend, a.row_of, aside);
  const Buffer<I> cols = gather(backend, a.col_of, aside);
  const Buffer<I> order_aside =
      sort_by_radix<I>(backend, {a.rows, a.cols, aside.size(), rows.data(), cols.data()}).order;
  const I* const source = order_aside.data();
  for_each(backend, aside.size(),
           [=] __device__(std::int64_t k) { move(put_aside[source[k]], put_aside[k]); });
}

}  // namespace

template <Index I>
Disorder disorder_of(Backend backend, Positions<I> a) {
  if (is_small(a)) return Disorder::any;
  const auto of_step = [=] __device__(std::int64_t k) -> int {
    Disorder found = Disorder::none;
    if (a.row_of[k + 1] == a.row_of[k] && a.col_of[k + 1] <= a.col_of[k]) {
      found = Disorder::within_rows;
    }
    return static_cast<int>(a.row_of[k + 1] < a.row_of[k] ? Disorder::any : found);
  };
  return static_cast<Disorder>(
      reduce(backend, greater<std::int64_t>(a.count - 1, 0), 0, Max{}, of_step));
}

template <Index I>
SortedPositions<I> sort_positions(Backend backend, Positions<I> a, Disorder disorder) {
  const Device device = backend.device;
  if (is_small(a) || a.count / longest_counted_row > a.rows) {
    SortedPositions<I> sorted = sort_by_radix(backend, a);
    sorted.offsets = offsets_of(backend, sorted.rows.data(), a.count, a.rows);
    return sorted;
  }
  Buffer<I> rows(a.row_of, a.count, device, device);
  Buffer<I> origins;
  Buffer<I> cols;
  if (disorder == Disorder::any) {
    origins = iota<I>(backend, a.count);
    sort_by_key(backend, rows, origins, a.rows);
    cols = gather(backend, a.col_of, origins);
    a.col_of = cols.data();
  }
  a.row_of = rows.data();
  SortedPositions<I> sorted{std::move(rows),
                            {a.count, device},
                            {a.count, device},
                            offsets_of(backend, a.row_of, a.count, a.rows)};
  sort_within_rows(backend, a, origins.data(), sorted);
  return sorted;
}

#define SPARSA_INSTANTIATE(I)                           \
  template Disorder disorder_of(Backend, Positions<I>); \
  template SortedPositions<I> sort_positions(Backend, Positions<I>, Disorder);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
