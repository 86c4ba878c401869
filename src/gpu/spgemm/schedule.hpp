// The pattern half of a product: how long each row of C is, and which launch will fill it.
#pragma once

#include <cstdint>
#include <vector>

#include <sparsa/buffer.hpp>

#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

template <Index I>
struct Launch {
  Route route;
  Tasks<I> tasks;
};

/// The tasks of some routes, grouped by launch, the largest tasks first.
template <Index I>
struct TaskLists {
  Buffer<I> storage;
  std::vector<Launch<I>> launches;
};

/// Holds for any values of the given size, so a plan keeps it.
template <Index I>
struct Schedule {
  std::int64_t entries = 0;  ///< Without those of the spilled rows.
  Buffer<Route> routes;
  bool has_merged_rows = false;
  TaskLists<I> sorted_rows;
  TaskLists<I> masked_rows;
  TaskLists<I> piece_tasks;
  std::vector<I> spilled_rows;  ///< Ascending, on the host.

  Buffer<Word> b_words;
  Buffer<std::uint16_t> b_word_counts;
  Buffer<bool> b_repeats;
  Buffer<Group> groups;
  Buffer<Piece<I>> pieces;

  WordRows word_rows() const { return {b_words.data(), b_word_counts.data(), b_repeats.data()}; }

  /// Frees what only serves to find C's indices.
  void drop_pattern_work() {
    b_words = {};
    b_word_counts = {};
  }

  std::size_t bytes() const {
    return routes.bytes() + sorted_rows.storage.bytes() + masked_rows.storage.bytes() +
           piece_tasks.storage.bytes() + b_words.bytes() + b_word_counts.bytes() +
           b_repeats.bytes() + groups.bytes() + pieces.bytes();
  }
};

/// Sets `lengths`, which has a spare last element, for all rows but the spilled ones. Waits for the
/// device once if all rows are merged, and otherwise twice.
template <Index I>
Schedule<I> make_schedule(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes, I* lengths);

/// Fills all rows but the spilled ones. Neither allocates nor waits.
template <class V, Index I>
void fill_rows(Backend backend, const Schedule<I>& schedule, const Filling<V, I>& job);

}  // namespace sparsa::gpu::product
