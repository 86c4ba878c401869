// Loops that respect the rows of a pattern and stay balanced whatever their lengths, under the
// names that the GPU gives them too. The callables must not throw.
#pragma once

#include <atomic>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "cpu/row_parts.hpp"

namespace sparsa::cpu {

/// Calls `body(row, first, last)` for runs of entries that lie within one row and cover them all.
template <Index I, class Body>
void for_each_run(Backend, Pattern<I> a, Body body) {
  for_each_part(a.nnz, part_count(a.nnz), [=](int, std::int64_t first, std::int64_t last) {
    auto k = static_cast<I>(first);
    for (I row = segment_of(a.offsets, I{0}, a.rows, first); k < last; ++row) {
      const I end = lesser(a.offsets[row + 1], static_cast<I>(last));
      if (k < end) body(row, k, end);
      k = end;
    }
  });
}

/// Calls `store(row, result)` for each row, with `map(k)` combined over its entries.
template <Index I, class Result, class Combine, class Map, class Store>
void reduce_rows(Backend, Pattern<I> a, Result identity, Combine combine, Map map, Store store) {
  // Rows that are much of a thread's share are put aside, and then taken by all threads together.
  const int parts = part_count(a);
  const std::int64_t longest = parts == 1 ? a.nnz : greater(a.nnz / (4 * parts), 1 << 16);
  std::vector<I> aside(a.nnz / (longest + 1));
  std::atomic<std::size_t> put_aside = 0;
  for_each_row(a, [=, &aside, &put_aside](I row) {
    if (a.length(row) > longest) {
      aside[put_aside++] = row;
      return;
    }
    store(row, reduce_run(a.offsets[row], a.offsets[row + 1], identity, combine, map));
  });
  for (const I row : std::span(aside).first(put_aside)) {
    std::vector<Result> partial(parts);
    for_each_part(a.length(row), parts, [&](int part, std::int64_t first, std::int64_t last) {
      partial[part] =
          reduce_run(a.offsets[row] + first, a.offsets[row] + last, identity, combine, map);
    });
    store(row, std::accumulate(partial.begin(), partial.end(), identity, combine));
  }
}

/// The same for each column. The threads never hold more results between them than there are
/// entries, or columns.
template <Index I, class Result, class Combine, class Map, class Store>
void reduce_columns(Backend backend, Pattern<I> a, Result identity, Combine combine, Map map,
                    Store store) {
  const std::int64_t cols = a.cols;
  const auto parts =
      static_cast<int>(std::clamp<std::int64_t>(a.nnz / greater(cols, 1), 1, part_count(a.nnz)));
  Buffer<Result> partial(parts * cols, backend.device);
  Result* const results = partial.data();
  for_each_part(a.nnz, parts, [=](int part, std::int64_t first, std::int64_t last) {
    Result* const own = results + part * cols;
    std::fill_n(own, cols, identity);
    for (std::int64_t k = first; k < last; ++k) {
      own[a.indices[k]] = combine(own[a.indices[k]], map(k));
    }
  });
  for_each(backend, cols, [=](std::int64_t col) {
    Result result = results[col];
    for (int part = 1; part < parts; ++part) result = combine(result, results[part * cols + col]);
    store(col, result);
  });
}

/// Where the outputs of each share of the entries start, when entry k gives `count(k)` of them.
struct Outputs {
  std::vector<std::int64_t> starts;
  std::int64_t total;
};

template <Index I, class Count>
Outputs count_outputs(Backend, Pattern<I> a, Count count) {
  const int parts = part_count(a.nnz);
  std::vector<std::int64_t> starts(parts + 1);
  for_each_part(a.nnz, parts, [&, count](int part, std::int64_t first, std::int64_t last) {
    std::int64_t sum = 0;
    for (std::int64_t k = first; k < last; ++k) sum += count(k);
    starts[part + 1] = sum;
  });
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  const std::int64_t total = starts.back();
  return {std::move(starts), total};
}

/// Calls `write(k, at)` for each entry that has outputs, with the position of its first, and writes
/// the offsets of the rows among them. The pattern has entries.
template <Index I, class Count, class Write>
void fill_outputs(Backend, Pattern<I> a, const Outputs& outputs, Count count, I* offsets,
                  Write write) {
  const int parts = static_cast<int>(outputs.starts.size()) - 1;
  for_each_part(a.nnz, parts, [=, &outputs](int part, std::int64_t first, std::int64_t last) {
    auto at = static_cast<I>(outputs.starts[part]);
    std::int64_t k = first;
    const auto advance_to = [&](std::int64_t end) {
      for (; k < end; ++k) {
        const auto given = static_cast<I>(count(k));
        if (given > 0) write(k, at);
        at += given;
      }
    };
    const auto row_from = [&](std::int64_t entry) {
      return lower_bound(a.offsets, std::int64_t{0}, a.rows + std::int64_t{1}, entry);
    };
    const std::int64_t end_row = row_from(last == a.nnz ? last + 1 : last);
    for (std::int64_t row = row_from(first); row < end_row; ++row) {
      advance_to(a.offsets[row]);
      offsets[row] = at;
    }
    advance_to(last);
  });
}

}  // namespace sparsa::cpu
