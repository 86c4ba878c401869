// The passes over the rows of A * B. Each is one thread's work on the tasks of a schedule.
#pragma once

#include <cstdint>

#include "core/backend.hpp"
#include "core/native.hpp"
#include "cpu/spgemm/drafts.hpp"
#include "cpu/spgemm/row_masks.hpp"
#include "cpu/spgemm/schedule.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {

/// The patterns of a product, and what is known about them.
template <Index I>
struct Factors {
  Pattern<I> a;
  Pattern<I> b;
  const Schedule<I>* schedule;
  const RowMasks<I>* b_masks;  ///< Null if there are none.
  bool too_wide;  ///< For each thread to have a bit for each column. No row is of kind `many` then.
};

template <class V>
struct Values {
  const V* a;
  const V* b;
  V* c;
};

/// Writes the length of each row, and the sum of the lengths in each task.
template <Index I>
void count_rows(const Factors<I>& factors, TaskQueue& queue, I* lengths, std::int64_t* task_sizes);

template <class V, Index I>
struct RowPasses {
  /// The versions for this processor.
  static RowPasses best();

  /// Does what count_rows does, and keeps drafts.
  void (*draft)(const Factors<I>& factors, TaskQueue& queue, I* lengths, std::int64_t* task_sizes,
                Values<V> values, Drafts<V, I>& drafts);

  /// Writes the entries. `ends` has the rows' lengths, which become the offsets of their ends.
  void (*fill)(const Factors<I>& factors, TaskQueue& queue, const std::int64_t* task_starts,
               I* ends, I* indices, Values<V> values, Drafts<V, I>& drafts);

  /// Writes the values alone, given the pattern of the product. Takes rows of any kind and width.
  void (*refill)(const Factors<I>& factors, TaskQueue& queue, Pattern<I> c, Values<V> values);
};

}  // namespace sparsa::cpu
