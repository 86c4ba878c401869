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

/// Both kinds of sort move each entry to the place of the first one with its column.
template <class V, Index I>
class RowSorter {
 public:
  I sort(I* columns, V* values, I length) {
    I disorder = 0;
    for (I k = 1; k < length; ++k) disorder |= columns[k] <= columns[k - 1] ? 1 : 0;
    if (disorder == 0) return 0;

    const V* const unsorted = values_.copy_of(values, length);
    I duplicates = 0;
    const auto put = [&](I at, I column, I origin) {
      if (columns[at] < 0) [[likely]] {
        columns[at] = column;
        values[at] = unsorted[origin];
      } else {
        values[at] += unsorted[origin];
        ++duplicates;
      }
    };
    if (length <= longest_ranked) {
      std::copy_n(columns, length, keys_.begin());
      rank_keys(keys_.data(), static_cast<int>(length), ranks_.data());
      std::fill_n(columns, length, -1);
      for (I k = 0; k < length; ++k) put(ranks_[k], keys_[k], k);
    } else {
      const SortedCopy<I> sorted(columns, length, *std::max_element(columns, columns + length) + 1);
      const I* const keys = sorted.keys.data();
      std::fill_n(columns, length, -1);
      for (I k = 0, at = 0; k < length; ++k) {
        if (keys[k] != keys[at]) at = k;
        put(at, keys[k], sorted.origins.data()[k]);
      }
    }
    return duplicates;
  }

 private:
  static constexpr I longest_ranked = std::max<I>(rank_padding, 32 * HWY_LANES(I));

  std::array<I, longest_ranked> keys_{};
  std::array<I, longest_ranked> ranks_;
  Scratch<V> values_;
};

template <class V, Index I>
I sort_rows(const I* offsets, I first, I last, I* columns, V* values) {
  RowSorter<V, I> sorter;
  I duplicates = 0;
  for (I row = first; row < last; ++row) {
    const I start = offsets[row];
    duplicates += sorter.sort(columns + start, values + start, offsets[row + 1] - start);
  }
  return duplicates;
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
