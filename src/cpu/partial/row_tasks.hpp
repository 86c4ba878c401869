// The rows of A * B in tasks, enough of them for the threads to even out their unknown costs.
#pragma once

#include <cstdint>

#include "cpu/row_parts.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {

template <Index I>
class RowTasks {
 public:
  RowTasks(Pattern<I> a, Pattern<I> b)
      : a_(a), threads_(part_count(a.nnz * lesser<std::int64_t>(b.nnz / b.rows + 1, 1024))) {}

  int threads() const { return threads_; }
  std::int64_t count() const { return threads_ == 1 ? 1 : 64 * threads_; }
  /// The task after the last starts at the end.
  I first_row_of(std::int64_t task) const { return first_row(a_, task, count()); }

 private:
  Pattern<I> a_;
  int threads_;
};

/// Asks for the rows of B that the entries of A soon after `entry` refer to.
template <class V, Index I>
void fetch_ahead(const NativeCsr<V, I>& a, const NativeCsr<V, I>& b, I entry) {
  constexpr I distance = 8;
  if (entry >= a.nnz - 2 * distance) return;
  __builtin_prefetch(b.offsets + a.indices[entry + 2 * distance]);
  const I first = b.offsets[a.indices[entry + distance]];
  __builtin_prefetch(b.indices + first);
  __builtin_prefetch(b.values + first);
}

}  // namespace sparsa::cpu
