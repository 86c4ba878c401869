// A masked product row by row. A small table says where the mask's row has a column, so most
// products cost one look-up and no branch. A row of B that is far longer than the mask's is
// searched for the mask's columns instead.

#include <algorithm>
#include <array>
#include <bit>

#include "core/instantiate.hpp"
#include "cpu/partial/partial.hpp"
#include "cpu/partial/row_tasks.hpp"

namespace sparsa::cpu {
namespace {

template <class V, Index I>
class MaskedRows {
 public:
  MaskedRows(NativeCsr<V, I> a, NativeCsr<V, I> b, Pattern<I> mask, V* sums)
      : a_(a),
        b_(b),
        mask_(mask),
        sums_(sums),
        table_(Buffer<I>::zeros(
            std::bit_ceil<std::uint64_t>(lesser<std::int64_t>(
                lesser<std::int64_t>(mask.cols, 16 * std::int64_t{mask.nnz}), most_slots)),
            Device::cpu())) {}

  void compute(I row) {
    const I first = mask_.offsets[row];
    const I last = mask_.offsets[row + 1];
    if (first == last) return;
    std::fill(sums_ + first, sums_ + last, vacant<V>());
    for (I m = first; m < last; ++m) {
      I& slot = slot_of(mask_.indices[m]);
      slot = slot == 0 ? m + 1 : shared;
    }
    for (I e = a_.offsets[row]; e < a_.offsets[row + 1]; ++e) {
      fetch_ahead(a_, b_, e);
      const I* const range = b_.offsets + a_.indices[e];
      if ((range[1] - range[0]) / steps_of_a_search > last - first) {
        search(a_.values[e], range[0], range[1], first, last);
      } else {
        look_up(a_.values[e], range[0], range[1], first, last);
      }
    }
    for (I m = first; m < last; ++m) slot_of(mask_.indices[m]) = 0;
  }

 private:
  static constexpr std::int64_t most_slots = 1 << 17;
  static constexpr I steps_of_a_search = 24;
  static constexpr I shared = -1;

  /// Zero, one more than the position of the mask's only column that falls here, or `shared`.
  I& slot_of(I col) { return table_.data()[col & (table_.size() - 1)]; }

  void add(I m, V weight, I p) { sums_[m] = or_zero(sums_[m]) + weight * b_.values[p]; }

  void search(V weight, I p, I end, I first, I last) {
    for (I m = first; m < last; ++m) {
      p = lower_bound(b_.indices, p, end, mask_.indices[m]);
      if (p < end && b_.indices[p] == mask_.indices[m]) add(m, weight, p);
    }
  }

  void look_up(V weight, I p, I end, I first, I last) {
    std::array<I, 256> hits;
    const I* const table = table_.data();
    const std::int64_t low_bits = table_.size() - 1;
    const I* const cols = b_.indices;
    while (p < end) {
      std::size_t count = 0;
      for (const I stop = p + lesser<I>(end - p, hits.size()); p < stop; ++p) {
        hits[count] = p;
        count += table[cols[p] & low_bits] != 0;
      }
      for (std::size_t h = 0; h < count; ++h) {
        const I col = cols[hits[h]];
        const I slot = table[col & low_bits];
        const I m = slot == shared ? lower_bound(mask_.indices, first, last - 1, col) : slot - 1;
        if (mask_.indices[m] == col) add(m, weight, hits[h]);
      }
    }
  }

  NativeCsr<V, I> a_;
  NativeCsr<V, I> b_;
  Pattern<I> mask_;
  V* sums_;
  Buffer<I> table_;
};

}  // namespace

template <Value T, Index I>
Buffer<T> masked_sums(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                      Pattern<I> mask) {
  Buffer<T> sums(mask.nnz, backend.device);
  const RowTasks<I> tasks(pattern(a), pattern(b));
  run_workers(tasks.count(), tasks.threads(), [&](TaskQueue& queue) {
    MaskedRows rows(native(backend, a), native(backend, b), mask, native(backend, sums.data()));
    while (const auto task = queue.next()) {
      const I last = tasks.first_row_of(*task + 1);
      for (I row = tasks.first_row_of(*task); row < last; ++row) rows.compute(row);
    }
  });
  return sums;
}

#define SPARSA_INSTANTIATE(T, I) \
  template Buffer<T> masked_sums(Backend, CsrView<const T, I>, CsrView<const T, I>, Pattern<I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
