// The largest entries of each row of A * B. A row is summed in a table, by column where its columns
// lie close enough and by hashing otherwise, so the table follows the row's products. Nothing is
// counted beforehand, and only the winners are sorted.

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "core/csr_arrays.hpp"
#include "core/instantiate.hpp"
#include "cpu/partial/partial.hpp"
#include "cpu/partial/row_tasks.hpp"
#include "cpu/scratch.hpp"

namespace sparsa::cpu {
namespace {

template <class V, Index I>
struct Candidate : Standing<PartOf<V>, I> {
  V value;
};

template <class V, Index I>
class BestOfRows {
 public:
  BestOfRows(NativeCsr<V, I> a, NativeCsr<V, I> b, I k, PartOf<V> threshold)
      : a_(a), b_(b), k_(k), threshold_(threshold) {}

  /// In the order of their columns.
  const std::vector<Candidate<V, I>>& of(I row) {
    best_.clear();
    cutoff_ = {threshold_, std::numeric_limits<I>::max()};
    std::int64_t products = 0;
    I lowest = b_.cols;
    I highest = 0;
    for (I e = a_.offsets[row]; e < a_.offsets[row + 1]; ++e) {
      fetch_ahead(a_, b_, e);
      const I* const range = b_.offsets + a_.indices[e];
      if (range[0] == range[1]) continue;
      products += range[1] - range[0];
      lowest = lesser(lowest, b_.indices[range[0]]);
      highest = greater(highest, b_.indices[range[1] - 1]);
    }
    if (products == 0) return best_;

    constexpr std::int64_t always_affordable = 1 << 17;
    const std::int64_t span = highest - lowest + 1;
    if (span <= greater(always_affordable, 8 * products)) {
      sum_and_offer(
          row, span, lesser(products, span), [=](I col, const V*) { return col - lowest; },
          [=](I slot) { return lowest + slot; });
    } else {
      sum_by_hashing(row, products);
    }
    keep_best();
    std::ranges::sort(best_, {}, &Candidate<V, I>::col);
    return best_;
  }

 private:
  void sum_by_hashing(I row, std::int64_t products) {
    const int bits = std::bit_width<std::uint64_t>(4 * products - 1);
    const std::int64_t slots = std::int64_t{1} << bits;
    I* const keys = keys_.reserve(slots);
    const auto slot_of = [=](I col, const V* sums) {
      auto slot = static_cast<I>(col * std::uint64_t{0x9E3779B97F4A7C15} >> (64 - bits));
      while (!is_vacant(sums[slot]) && keys[slot] != col) slot = (slot + 1) & (slots - 1);
      keys[slot] = col;
      return slot;
    };
    sum_and_offer(row, slots, products, slot_of, [=](I slot) { return keys[slot]; });
  }

  template <class SlotOf, class ColumnOf>
  void sum_and_offer(I row, std::int64_t slots, std::int64_t most_used, SlotOf slot_of,
                     ColumnOf column_of) {
    if (sums_.size() < slots) {
      sums_ = {};
      sums_ = {slots + slots / 8, Device::cpu()};
      std::fill_n(sums_.data(), sums_.size(), vacant<V>());
    }
    V* const sums = sums_.data();
    I* const used = used_.reserve(most_used + 1);
    const NativeCsr<V, I> b = b_;
    std::int64_t count = 0;
    for (I e = a_.offsets[row]; e < a_.offsets[row + 1]; ++e) {
      const V weight = a_.values[e];
      const std::int64_t end = b.offsets[a_.indices[e] + 1];
      for (std::int64_t p = b.offsets[a_.indices[e]]; p < end; ++p) {
        const I slot = slot_of(b.indices[p], sums);
        const V before = sums[slot];
        used[count] = slot;
        count += is_vacant(before);
        sums[slot] = or_zero(before) + weight * b.values[p];
      }
    }
    for (std::int64_t u = 0; u < count; ++u) {
      const V sum = std::exchange(sums[used[u]], vacant<V>());
      if (score_of(sum) >= cutoff_.score) offer({{score_of(sum), column_of(used[u])}, sum});
    }
  }

  void offer(const Candidate<V, I>& candidate) {
    if (!candidate.beats(cutoff_)) return;
    best_.push_back(candidate);
    if (std::ssize(best_) >= 2 * std::int64_t{k_}) keep_best();
  }

  void keep_best() {
    if (std::ssize(best_) <= k_) return;
    std::nth_element(best_.begin(), best_.begin() + (k_ - 1), best_.end(),
                     [](const auto& x, const auto& y) { return x.beats(y); });
    best_.resize(k_);
    cutoff_ = {best_.back().score, best_.back().col};
  }

  NativeCsr<V, I> a_;
  NativeCsr<V, I> b_;
  I k_;
  PartOf<V> threshold_;
  Standing<PartOf<V>, I> cutoff_{};
  std::vector<Candidate<V, I>> best_;
  Buffer<V> sums_;  ///< All vacant between rows.
  Scratch<I> keys_;
  Scratch<I> used_;
};

/// The entries of one task's rows.
template <class V, Index I>
struct Piece {
  Buffer<I> indices;
  Buffer<V> values;
};

}  // namespace

template <Value T, Index I>
Csr<T, I> largest_entries(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, I k,
                          Real<T> threshold) {
  using V = Native<Backend, T>;
  const RowTasks<I> tasks(pattern(a), pattern(b));
  std::vector<Piece<V, I>> pieces(tasks.count());
  auto offsets = Buffer<I>::zeros(a.rows() + 1, backend.device);
  run_workers(tasks.count(), tasks.threads(), [&](TaskQueue& queue) {
    BestOfRows<V, I> best(native(backend, a), native(backend, b), k, threshold);
    std::vector<I> indices;
    std::vector<V> values;
    while (const auto task = queue.next()) {
      indices.clear();
      values.clear();
      const I last = tasks.first_row_of(*task + 1);
      for (I row = tasks.first_row_of(*task); row < last; ++row) {
        const auto& winners = best.of(row);
        offsets.data()[row] = static_cast<I>(winners.size());
        for (const Candidate<V, I>& winner : winners) {
          indices.push_back(winner.col);
          values.push_back(winner.value);
        }
      }
      pieces[*task] = {{indices, backend.device}, {values, backend.device}};
    }
  });

  std::int64_t nnz = 0;
  for (const Piece<V, I>& piece : pieces) nnz += piece.indices.size();
  detail::check_sizes<I>(a.rows(), b.cols(), nnz);
  exclusive_scan(backend, offsets.data(), offsets.size());
  CsrArrays<T, I> c(std::move(offsets), b.cols(), nnz);
  for_each_task(tasks.count(), part_count(nnz), [&](std::int64_t task) {
    const I at = c.offsets.data()[tasks.first_row_of(task)];
    const auto& [indices, values] = pieces[task];
    std::copy_n(indices.data(), indices.size(), c.indices.data() + at);
    std::copy_n(values.data(), values.size(), native(backend, c.values.data()) + at);
  });
  return c.finish();
}

#define SPARSA_INSTANTIATE(T, I) \
  template Csr<T, I> largest_entries(Backend, CsrView<const T, I>, CsrView<const T, I>, I, Real<T>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
