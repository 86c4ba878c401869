#include "cpu/spgemm/rows.hpp"

#include <numeric>

#include "core/instantiate.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spgemm/rows.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/byte_bits-inl.hpp"
#include "cpu/rank-inl.hpp"
#include "cpu/spgemm/terms-inl.hpp"
#include "cpu/spgemm/few_products-inl.hpp"
#include "cpu/spgemm/column_set-inl.hpp"
#include "cpu/spgemm/accumulate-inl.hpp"
#include "cpu/spgemm/full_width-inl.hpp"
#include "cpu/spgemm/bundles-inl.hpp"
#include "cpu/spgemm/row_patterns-inl.hpp"
#include "cpu/spgemm/row_values-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// Returns the sum of the lengths.
template <Index I, class OnBatch>
std::int64_t count_task(const Schedule<I>& schedule, std::int64_t task, RowPatterns<I>& patterns,
                        I* lengths, OnBatch on_batch) {
  for_each_stretch(schedule, task, on_batch, [&](Bundle<I> bundle) {
    I* const length = lengths + bundle.row;
    patterns.count(bundle.row, bundle.kind, length);
    for (int r = 1; r < bundle.rows; ++r) length[r] = length[0];
  });
  return std::reduce(lengths + schedule.task_rows[task], lengths + schedule.task_rows[task + 1],
                     std::int64_t{0});
}

template <Index I>
void count_rows(const Factors<I>& factors, TaskQueue& queue, I* lengths, std::int64_t* task_sizes) {
  RowPatterns<I> patterns(factors);
  const auto on_batch = [&](I first, I last, RowKind kind) {
    patterns.count_batch(first, last, kind, lengths + first);
  };
  while (const auto task = queue.next()) {
    task_sizes[*task] = count_task(*factors.schedule, *task, patterns, lengths, on_batch);
  }
}

template <class V, Index I>
void draft_rows(const Factors<I>& factors, TaskQueue& queue, I* lengths, std::int64_t* task_sizes,
                Values<V> values, Drafts<V, I>& drafts) {
  RowPatterns<I> patterns(factors);
  RowValues<V, I> sums(factors, values, patterns);
  auto room = drafts.take_room();
  bool full = false;
  const auto on_batch = [&](I first, I last, RowKind kind) {
    if (full) return patterns.count_batch(first, last, kind, lengths + first);
    const I entries =
        sums.write_batch(first, last, kind, room.columns, room.values, room.size, lengths + first);
    full = entries > room.size;
    if (!full) room.drop_front(entries);
  };
  while (const auto task = queue.next()) {
    const auto before = room;
    task_sizes[*task] = count_task(*factors.schedule, *task, patterns, lengths, on_batch);
    drafts.of_task(*task) = {before.columns, before.values, before.size - room.size};
  }
}

template <class V, Index I>
void fill_rows(const Factors<I>& factors, TaskQueue& queue, const std::int64_t* task_starts,
               I* ends, I* indices, Values<V> values, Drafts<V, I>& drafts) {
  RowPatterns<I> patterns(factors);
  RowValues<V, I> sums(factors, values, patterns);
  while (const auto task = queue.next()) {
    I start = static_cast<I>(task_starts[*task]);
    auto draft = drafts.of_task(*task);
    const auto on_batch = [&](I first, I last, RowKind kind) {
      const I entries = std::reduce(ends + first, ends + last);
      if (draft.size > 0) {
        std::copy_n(draft.columns, entries, indices + start);
        std::copy_n(draft.values, entries, values.c + start);
        draft.drop_front(entries);
      } else if (entries > 0) {
        sums.write_batch(first, last, kind, indices + start, values.c + start, entries,
                         ends + first);
      }
      for (I row = first; row < last; ++row) ends[row] = start += ends[row];
    };
    for_each_stretch(*factors.schedule, *task, on_batch, [&](Bundle<I> bundle) {
      const I length = ends[bundle.row];
      if (length > 0) sums.write_entries(bundle, indices + start, values.c + start, length);
      for (int r = 0; r < bundle.rows; ++r) ends[bundle.row + r] = start += length;
    });
  }
}

template <class V, Index I>
void refill_rows(const Factors<I>& factors, TaskQueue& queue, Pattern<I> c, Values<V> values) {
  const Terms<I> terms(factors);
  RowPatterns<I> patterns(factors);
  RowValues<V, I> sums(factors, values, patterns);
  const auto on_bundle = [&](Bundle<I> bundle) {
    const I start = c.offsets[bundle.row];
    const I length = c.length(bundle.row);
    if (length > 0) sums.write_values(bundle, c.indices + start, values.c + start, length);
  };
  const auto on_batch = [&](I first, I last, RowKind kind) {
    if (kind == RowKind::few && c.nnz - c.offsets[last] >= rank_padding) {
      return patterns.few().write_values(terms, first, last, values, c);
    }
    for (I row = first; row < last; ++row) on_bundle({row, 1, kind, kind});
  };
  while (const auto task = queue.next()) {
    for_each_stretch(*factors.schedule, *task, on_batch, on_bundle);
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <Index I>
void count_rows(const Factors<I>& factors, TaskQueue& queue, I* lengths, std::int64_t* task_sizes) {
  SPARSA_BEST_TARGET(count_rows, I)(factors, queue, lengths, task_sizes);
}

template <class V, Index I>
RowPasses<V, I> RowPasses<V, I>::best() {
  return {SPARSA_BEST_TARGET(draft_rows, V, I), SPARSA_BEST_TARGET(fill_rows, V, I),
          SPARSA_BEST_TARGET(refill_rows, V, I)};
}

#define SPARSA_INSTANTIATE_COUNT(I) \
  template void count_rows(const Factors<I>&, TaskQueue&, I*, std::int64_t*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_COUNT)

#define SPARSA_INSTANTIATE(T, I) template struct RowPasses<Native<Backend, T>, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
