#include "cpu/spgemm/rows.hpp"

#include "core/instantiate.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spgemm/rows.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/rank-inl.hpp"
#include "cpu/spgemm/terms-inl.hpp"
#include "cpu/spgemm/few_products-inl.hpp"
#include "cpu/spgemm/column_set-inl.hpp"
#include "cpu/spgemm/accumulate-inl.hpp"
#include "cpu/spgemm/row_patterns-inl.hpp"
#include "cpu/spgemm/row_values-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <Index I>
void count_rows(const Factors<I>& factors, TaskQueue& queue, I* lengths, std::int64_t* task_sizes) {
  const Schedule<I>& schedule = *factors.schedule;
  RowPatterns<I> patterns(factors);
  while (const auto task = queue.next()) {
    std::int64_t size = 0;
    I length = 0;
    for (I row = schedule.task_rows[*task], last = schedule.task_rows[*task + 1]; row < last;
         ++row) {
      length = patterns.length(row, schedule.kinds.data()[row], length);
      lengths[row] = length;
      size += length;
    }
    task_sizes[*task] = size;
  }
}

template <class V, Index I>
class RowWriter {
 public:
  RowWriter(const Factors<I>& factors, Values<V> values)
      : terms_(factors), values_(values), patterns_(factors), sums_(factors, values, patterns_) {}

  HWY_INLINE void write(Bundle<I> bundle, RowKind kind, I* columns, V* sums, I length) {
    if (bundle.rows == 1 && kind == RowKind::few) {
      return patterns_.few().write_entries(terms_, bundle.row,
                                           Values<V>{values_.a, values_.b, sums}, columns, length);
    }
    if (bundle.rows == 1 && kind == RowKind::many) return write_many(bundle, columns, sums, length);

    patterns_.write_columns(bundle.row, kind, columns, length);
    for (I r = 1; r < bundle.rows; ++r) {
      const I shift = bundle.likeness == RowKind::shifted ? r : 0;
      patterns_.copy_shifted(columns, length, shift, columns + r * length);
    }
    rewrite(bundle, kind, columns, sums, length);
  }

  HWY_INLINE void rewrite(Bundle<I> bundle, RowKind kind, const I* columns, V* sums, I length) {
    if (kind == RowKind::copied) return sums_.scale(bundle.row, sums, length);
    sums_.sum(bundle, columns, sums, length);
  }

 private:
  HWY_NOINLINE void write_many(Bundle<I> bundle, I* columns, V* sums, I length) {
    const std::int64_t products = patterns_.mark(bundle.row);
    ColumnSet<I>& set = patterns_.set();
    // Listing the columns first makes each product cheaper, but mispredicts a branch a word.
    if (products > 16 * std::int64_t{set.words()} + 4 * std::int64_t{length}) {
      set.take_columns(columns);
      return sums_.sum(bundle, columns, sums, length);
    }
    const auto place_and_note = [columns, place = set.places()](I column) {
      const I at = place(column);
      columns[at] = column;
      return at;
    };
    sums_.sum(bundle.row, place_and_note, sums, length);
    set.clear();
  }

  Terms<I> terms_;
  Values<V> values_;
  RowPatterns<I> patterns_;
  RowValues<V, I> sums_;
};

/// Calls `body(bundle, kind of its first row)` for the rows of a task.
template <Index I, class Body>
HWY_INLINE void for_each_bundle(const Schedule<I>& schedule, std::int64_t task, Body body) {
  const RowKind* const kinds = schedule.kinds.data();
  for (I row = schedule.task_rows[task], last = schedule.task_rows[task + 1]; row < last;) {
    const auto bundle = Bundle<I>::at(kinds, row, last);
    body(bundle, kinds[row]);
    row += bundle.rows;
  }
}

template <class V, Index I>
void fill_rows(const Factors<I>& factors, TaskQueue& queue, const std::int64_t* task_starts,
               I* ends, I* indices, Values<V> values) {
  RowWriter<V, I> writer(factors, values);
  while (const auto task = queue.next()) {
    I start = static_cast<I>(task_starts[*task]);
    for_each_bundle(*factors.schedule, *task, [&](Bundle<I> bundle, RowKind kind) {
      const I length = ends[bundle.row];
      if (length > 0) writer.write(bundle, kind, indices + start, values.c + start, length);
      for (I r = 0; r < bundle.rows; ++r) ends[bundle.row + r] = start += length;
    });
  }
}

template <class V, Index I>
void refill_rows(const Factors<I>& factors, TaskQueue& queue, Pattern<I> c, Values<V> values) {
  RowWriter<V, I> writer(factors, values);
  while (const auto task = queue.next()) {
    for_each_bundle(*factors.schedule, *task, [&](Bundle<I> bundle, RowKind kind) {
      const I start = c.offsets[bundle.row];
      const I length = c.length(bundle.row);
      if (length > 0) writer.rewrite(bundle, kind, c.indices + start, values.c + start, length);
    });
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
void fill_rows(const Factors<I>& factors, TaskQueue& queue, const std::int64_t* task_starts,
               I* ends, I* indices, Values<V> values) {
  SPARSA_BEST_TARGET(fill_rows, V, I)(factors, queue, task_starts, ends, indices, values);
}

template <class V, Index I>
void refill_rows(const Factors<I>& factors, TaskQueue& queue, Pattern<I> c, Values<V> values) {
  SPARSA_BEST_TARGET(refill_rows, V, I)(factors, queue, c, values);
}

#define SPARSA_INSTANTIATE_COUNT(I) \
  template void count_rows(const Factors<I>&, TaskQueue&, I*, std::int64_t*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_COUNT)

#define SPARSA_INSTANTIATE(T, I)                                                      \
  template void fill_rows(const Factors<I>&, TaskQueue&, const std::int64_t*, I*, I*, \
                          Values<Native<Backend, T>>);                                \
  template void refill_rows(const Factors<I>&, TaskQueue&, Pattern<I>, Values<Native<Backend, T>>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
