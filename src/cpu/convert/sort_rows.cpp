#include "cpu/convert/sort_rows.hpp"

#include <algorithm>
#include <array>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "cpu/scratch.hpp"
#include "cpu/simd_targets.hpp"
#include "cpu/sort.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convert/sort_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/rank-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <class V, Index I>
class RowSorter {
 public:
  static constexpr I longest_ranked = std::max<I>(64, 16 * HWY_LANES(I));
  static constexpr I batch_entries = 1024;

  RowSorter(I* columns, V* values) : columns_(columns), values_(values) {}

  I duplicates() const { return duplicates_; }

  /// Short rows go a batch at a time, so that few loops have a row's own, mispredicted, length.
  void sort_batch(const I* offsets, I first, I last) {
    if (in_order(offsets, first, last)) return;
    const I start = offsets[first];
    const I count = offsets[last] - start;
    std::copy_n(columns_ + start, count, keys_.begin());
    for (I row = first; row < last; ++row) {
      const I at = offsets[row] - start;
      rank_keys(&keys_[at], static_cast<int>(offsets[row + 1] - offsets[row]), &ranks_[at], at);
    }
    rearrange(start, count, [&](auto put) {
      for (I k = 0; k < count; ++k) put(ranks_[k], keys_[k], k);
    });
  }

  void sort_long_row(const I* offsets, I row) {
    if (in_order(offsets, row, row + 1)) return;
    const I* const columns = columns_ + offsets[row];
    const I length = offsets[row + 1] - offsets[row];
    const SortedCopy<I> sorted(columns, length, *std::max_element(columns, columns + length) + 1);
    rearrange(offsets[row], length, [&, keys = sorted.keys.data()](auto put) {
      for (I k = 0, at = 0; k < length; ++k) {
        if (keys[k] != keys[at]) at = k;
        put(at, keys[k], sorted.origins.data()[k]);
      }
    });
  }

 private:
  /// Whether columns fail to rise only where a row starts.
  bool in_order(const I* offsets, I first, I last) const {
    const I start = offsets[first];
    const I end = offsets[last];
    if (end - start < 2) return true;
    I falls = 0;
    for (I k = start + 1; k < end; ++k) falls += columns_[k] <= columns_[k - 1] ? 1 : 0;
    if (falls >= last - first) return false;
    for (I row = first + 1; row < last; ++row) {
      const I k = offsets[row];
      if (k > offsets[row - 1] && k < end) falls -= columns_[k] <= columns_[k - 1] ? 1 : 0;
    }
    return falls == 0;
  }

  /// `source` calls `put(place, column, origin)` for each entry, with one place for equal columns.
  template <class Source>
  HWY_INLINE void rearrange(I start, I count, Source source) {
    I* const columns = columns_ + start;
    V* const values = values_ + start;
    const V* const unsorted = unsorted_.copy_of(values, count);
    std::fill_n(columns, count, -1);
    source([&](I at, I column, I origin) {
      if (columns[at] < 0) [[likely]] {
        columns[at] = column;
        values[at] = unsorted[origin];
      } else {
        values[at] += unsorted[origin];
        ++duplicates_;
      }
    });
  }

  I* columns_;
  V* values_;
  I duplicates_ = 0;
  std::array<I, batch_entries + rank_padding> keys_{};
  std::array<I, batch_entries + rank_padding> ranks_;
  Scratch<V> unsorted_;
};

template <class V, Index I>
I sort_rows(const I* offsets, I first, I last, I* columns, V* values) {
  RowSorter<V, I> sorter(columns, values);
  while (first < last) {
    I end = first;
    while (end < last && offsets[end + 1] - offsets[end] <= sorter.longest_ranked &&
           offsets[end + 1] - offsets[first] <= sorter.batch_entries) {
      ++end;
    }
    if (end > first) {
      sorter.sort_batch(offsets, std::exchange(first, end), end);
    } else {
      sorter.sort_long_row(offsets, first++);
    }
  }
  return sorter.duplicates();
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <class V, Index I>
I sort_rows(const I* offsets, I first, I last, I* columns, V* values) {
  return SPARSA_BEST_TARGET(sort_rows, V, I)(offsets, first, last, columns, values);
}

#define SPARSA_INSTANTIATE(T, I) template I sort_rows(const I*, I, I, I*, Native<Backend, T>*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
