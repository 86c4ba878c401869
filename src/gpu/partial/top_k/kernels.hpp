// Between the scheduling of top-k and its kernels.
#pragma once

#include <cstdint>

#include "gpu/partial/partial.hpp"

namespace sparsa::gpu::top_k {

inline constexpr int most_kept = 128;
/// The limits of the rows that one thread merges.
inline constexpr int most_merged_entries = 8;
inline constexpr int most_merged_products = 64;
inline constexpr int most_merged_kept = 32;
/// The size of a sweeping team's window, and of a block's table.
inline constexpr int window_bytes = 6144;
inline constexpr int table_bytes_per_thread = 192;

/// Each row has room in `indices` and `values` for what it may keep, or that much for each of its
/// parts. What it does not use is vacant.
template <class V, Index I>
struct Job {
  NativeCsr<V, I> a;
  NativeCsr<V, I> b;
  const std::int64_t* products;
  int k;
  PartOf<V> threshold;
  const I* offsets;
  I* indices;
  V* values;
};

template <class V, Index I>
void merge_rows(Backend backend, const Job<V, I>& job, RowList<I> list);

/// Rows that have proved too long for their tables, counted on the GPU.
template <Index I>
struct Overflow {
  I* rows;
  unsigned* count;
};

/// A team takes a row, in a hash table of up to `slots` slots: a power of two, from 256.
template <class V, Index I>
void sum_by_teams(Backend backend, const Job<V, I>& job, RowList<I> list, int slots,
                  Overflow<I> overflow);

/// A team takes one of `parts` ranges of a row's columns. No row of A is longer than `longest`, a
/// multiple of 32.
template <class V, Index I>
void sweep_rows(Backend backend, const Job<V, I>& job, RowList<I> list, int longest, int parts);

/// Each of the `*count` rows is cut into `parts` ranges of columns, which `blocks` blocks of at
/// most `threads` threads take in turn.
template <class V, Index I>
void sum_by_blocks(Backend backend, const Job<V, I>& job, const I* rows, const unsigned* count,
                   std::int64_t blocks, int threads, int parts);

}  // namespace sparsa::gpu::top_k
