// The launchers of the product's kernels, in the order in which a product meets them.
#pragma once

#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

/// Routes every row by its number of products, and counts the rows that are merged.
template <Index I>
void survey_rows(Backend backend, const Counting<I>& job);

struct ListStarts {
  std::int64_t of[route::end];
};

/// Writes each task whose route is in [first, last) to that route's part of `list`.
template <Index I>
void list_tasks(Backend backend, const Route* routes, std::int64_t count, Route first, Route last,
                const ListStarts& starts, Tally* tally, I* list);

template <Index I>
void count_sorted_rows(Backend backend, const Counting<I>& job, Tasks<I> rows, SortClass shape);

template <Index I>
void mark_repeated_rows(Backend backend, Pattern<I> a, bool* repeats);

template <Index I>
void pack_words(Backend backend, Pattern<I> b, Word* words, std::uint16_t* counts);

/// Routes the rows that have few words to the mask kernel, and lists the others as `scattered`.
template <Index I>
void count_masked_rows(Backend backend, const Counting<I>& job, Tasks<I> rows,
                       const bool* a_repeats, WordRows b_words, Group* groups, I* scattered);

/// The size of a piece for which shared memory is sure to suffice.
std::uint32_t piece_entries(Backend backend, std::int64_t cols, int value_bytes);

/// Cuts the scattered rows, whose list has room for `room`, into pieces and routes those.
template <Index I>
void count_scattered_rows(Backend backend, const Counting<I>& job, const I* scattered,
                          std::int64_t room, Piece<I>* pieces, Route* piece_routes);

/// Adds up the entries of C, and the tasks of the mask kernel.
template <Index I>
void tally_rows(Backend backend, const Counting<I>& job, const Group* groups);

template <class V, Index I>
void fill_merged_rows(Backend backend, const Filling<V, I>& job, const Route* routes);

template <class V, Index I>
void fill_sorted_rows(Backend backend, const Filling<V, I>& job, Tasks<I> rows, SortClass shape);

template <class V, Index I>
void fill_masked_rows(Backend backend, const Filling<V, I>& job, Tasks<I> rows, bool grouped,
                      WordRows b_words, const Group* groups);

template <class V, Index I>
void fill_pieces(Backend backend, const Filling<V, I>& job, Tasks<I> tasks, const Piece<I>* pieces);

}  // namespace sparsa::gpu::product
