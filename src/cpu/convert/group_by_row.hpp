// A stable counting sort of entries by row, which is all of a transpose and half of building from
// triplets. Each thread counts a slice of the input and then writes it to places of its own.
//
// Where nearby entries go to nearby rows, they are written straight to their rows. Otherwise each
// write would miss the cache, so they go first to buckets of rows, and each bucket is then sorted
// within the cache. Threads never hold more counters between them than the input has entries.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include <sparsa/buffer.hpp>

#include "cpu/convert/distribution.hpp"
#include "cpu/primitives.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {

/// CSR arrays whose rows may be unsorted and have duplicates.
template <class T, Index I>
struct Rows {
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<T> values;
};

/// Sorts each bucket by the rows within it, and writes the offsets of those rows.
template <class T, Index I>
void sort_buckets(const Distribution<I>& buckets, const std::uint16_t* local_rows,
                  Rows<T, I>& result) {
  const std::int64_t rows = result.offsets.size() - 1;
  const std::int64_t bucket_rows = std::int64_t{1} << buckets.shift();
  result.offsets.data()[0] = 0;
  run_workers(buckets.size(), part_count(rows + result.indices.size()), [&](TaskQueue& queue) {
    Scratch<I> index_copy;
    Scratch<T> value_copy;
    while (const auto bucket = queue.next()) {
      const I first = buckets.starts()[*bucket];
      const I count = buckets.starts()[*bucket + 1] - first;
      I* const indices = result.indices.data();
      T* const values = result.values.data();
      const I* const from_indices = index_copy.copy_of(indices + first, count);
      const T* const from_values = value_copy.copy_of(values + first, count);
      const std::uint16_t* const row_of = local_rows + first;

      // Each row's cursor runs from its start to its end, which is the offset that follows it.
      I* const next = result.offsets.data() + *bucket * bucket_rows + 1;
      I* const next_end = next + std::min(bucket_rows, rows - *bucket * bucket_rows);
      std::fill(next, next_end, 0);
      for (I k = 0; k < count; ++k) ++next[row_of[k]];
      std::exclusive_scan(next, next_end, next, first);
      for (I k = 0; k < count; ++k) {
        const I at = next[row_of[k]]++;
        indices[at] = from_indices[k];
        values[at] = from_values[k];
      }
    }
  });
}

/// Entry k is in row `row_of[k]`. `for_each_column(first, last, body)` calls `body(k, column)` for
/// each k of that range, in order.
template <class T, Index I, class ForEachColumn>
Rows<T, I> group_by_row(I rows, I nnz, const I* row_of, const T* values,
                        ForEachColumn for_each_column) {
  const Device cpu = Device::cpu();
  Distribution<I> buckets(row_of, nnz, rows);
  Rows<T, I> result{{}, {nnz, cpu}, {nnz, cpu}};
  const auto distribute = [&](auto bucket_of, auto also_note) {
    for_each_part(nnz, buckets.parts(), [&](int part, std::int64_t first, std::int64_t last) {
      I* const to_indices = result.indices.data();
      T* const to_values = result.values.data();
      const Cursors<I> cursors = buckets.cursors(part);
      const auto move = [=](I k, I column) {
        const I at = cursors[bucket_of(row_of[k])]++;
        to_indices[at] = column;
        to_values[at] = values[k];
        also_note(at, row_of[k]);
      };
      // A result that is too large for the cache has its lines fetched ahead of the writes.
      // Aiming a little past the cursor also serves runs of entries for one bucket.
      constexpr I distance = 32;
      constexpr I cached_entries = 400'000;
      const std::int64_t middle = nnz > cached_entries ? last - distance : first;
      for_each_column(first, middle, [=](I k, I column) {
        const I soon = cursors[bucket_of(row_of[k + distance])] + 8;
        __builtin_prefetch(to_indices + soon, 1);
        __builtin_prefetch(to_values + soon, 1);
        move(k, column);
      });
      for_each_column(middle, last, move);
    });
  };

  const int shift = buckets.shift();
  if (shift == 0) {
    distribute([](I row) { return row; }, [](I, I) {});
    result.offsets = std::move(buckets).starts();
    return result;
  }
  Buffer<std::uint16_t> local_rows(nnz, cpu);
  result.offsets = {rows + std::int64_t{1}, cpu};
  distribute([shift](I row) { return row >> shift; },
             [shift, local = local_rows.data()](I at, I row) {
               local[at] = static_cast<std::uint16_t>(row & ((1 << shift) - 1));
               __builtin_prefetch(local + at + 32, 1);
             });
  sort_buckets(buckets, local_rows.data(), result);
  return result;
}

}  // namespace sparsa::cpu
