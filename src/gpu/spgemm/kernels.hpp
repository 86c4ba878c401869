// The launchers of the product's kernels, in the order in which a product meets them.
#pragma once

#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

/// Routes every row by its number of products, and counts the rows that are merged.
template <Index I>
void survey_rows(Backend backend, const Counting<I>& job);

/// Waits for the kernels so far, and returns the tally. Unless `*uncounted` says that rows remain
/// to be counted, it first completes the tally and, if asked, turns the lengths into offsets.
template <Index I>
Tally report(Backend backend, const Counting<I>& job, const Counter* uncounted, const Group* groups,
             bool to_offsets);

struct RouteRange {
  Route first;
  Route last;
  std::int64_t starts[route::end];  ///< Of each route's part of the list.
};

/// Lists the rows, and the pieces, whose routes are in the range.
template <Index I>
void list_tasks(Backend backend, const Counting<I>& job, const Route* piece_routes,
                std::int64_t pieces, const RouteRange& range, I* list);

template <Index I>
void count_sorted_rows(Backend backend, const Counting<I>& job, const SortedRows<I>& rows);

/// Finds the rows of A and B that repeat the row before them, and packs B into words.
template <Index I>
void digest_rows(Backend backend, const Counting<I>& job, bool* a_repeats, const Masks<I>& masks);

/// Routes the rows that suit it to the mask kernel, and the others as scattered.
template <Index I>
void count_masked_rows(Backend backend, const Counting<I>& job, Tasks<I> rows,
                       const bool* a_repeats, const Masks<I>& masks);

/// The size of a piece for which shared memory is sure to suffice.
std::uint32_t piece_entries(Backend backend, std::int64_t cols, int value_bytes);

/// Cuts rows of a work class, or of lower ones, into pieces, and routes those.
template <Index I>
void count_scattered_rows(Backend backend, const Counting<I>& job, Tasks<I> rows, int work,
                          Piece<I>* pieces, Route* piece_routes);

template <class V, Index I>
void fill_merged_rows(Backend backend, const Filling<V, I>& job, const Route* routes,
                      const std::uint32_t* places);

template <class V, Index I>
void fill_sorted_rows(Fork& fork, const Filling<V, I>& job, const SortedRows<I>& rows);

template <class V, Index I>
void fill_masked_rows(Backend backend, const Filling<V, I>& job, Tasks<I> rows, bool grouped,
                      const Masks<I>& masks);

template <class V, Index I>
void fill_pieces(Backend backend, const Filling<V, I>& job, Tasks<I> tasks, const Piece<I>* pieces,
                 PiecePlaces kept);

/// Sets `kept` for the tasks. `*room` counts the places in use.
template <Index I>
void keep_places(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes, Tasks<I> tasks,
                 const Piece<I>* pieces, PiecePlaces kept, Counter* room);

}  // namespace sparsa::gpu::product
