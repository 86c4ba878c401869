// The columns of one row of the product, as a bit for each column of the matrix and a list of the
// words in use. Nothing but that list is ever sorted: a column's place in the row is the count of
// bits before its word plus the count of those before it within the word.

#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "core/arithmetic.hpp"
#include "cpu/spgemm/row_masks.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// Moves the lanes that the mask keeps to the front. For Highway 1.0's own `Compress`, g++ copies a
/// table of a kilobyte at every call, unless the processor has an instruction for it.
template <Index I, class D>
HWY_INLINE hn::Vec<D> compress(D d, hn::Vec<D> vector, hn::Mask<D> keep) {
  constexpr std::size_t lanes = hn::MaxLanes(D());
  if constexpr (HWY_TARGET == HWY_AVX3 || lanes > 8) {
    return hn::Compress(vector, keep);
  } else {
    static constexpr auto kept_lanes = [] {
      std::array<std::array<I, lanes>, 1 << lanes> table{};
      for (unsigned mask = 0; mask < table.size(); ++mask) {
        for (unsigned rest = mask, k = 0; rest != 0; rest &= rest - 1)
          table[mask][k++] = std::countr_zero(rest);
      }
      return table;
    }();
    std::array<std::uint8_t, 8> mask;
    hn::StoreMaskBits(d, keep, mask.data());
    return hn::TableLookupLanes(vector, hn::SetTableIndices(d, kept_lanes[mask[0]].data()));
  }
}

/// Gives the place of a column in its row.
template <Index I>
struct PlaceByBits {
  const Word* bits;
  const I* before;

  I operator()(I column) const {
    return before[word_of(column)] + std::popcount(bits[word_of(column)] & (bit_of(column) - 1));
  }
};

template <Index I>
class ColumnSet {
 public:
  explicit ColumnSet(I columns)
      : bits_(Buffer<Word>::zeros(word_of(columns) + 1, Device::cpu())),
        before_(bits_.size(), Device::cpu()),
        used_(bits_.size() + rank_padding, Device::cpu()),
        spare_(used_.size(), Device::cpu()) {}

  I words() const { return words_; }

  /// Calls `source(insert)`, which calls `insert(word, bits)` for the columns to add.
  template <class Source>
  HWY_INLINE void insert_all(Source source) {
    Word* const bits = bits_.data();
    // New words are picked from a log afterwards. Appending only those at once would make each
    // store's address hang on a load, and the processor would then take the steps one by one.
    I* next = log_.data();
    source([&](I word, Word mask) {
      const Word known = bits[word];
      bits[word] = known | mask;
      *next++ = word | -static_cast<I>(known != 0);
      if (next == log_.data() + log_size) [[unlikely]]
        keep_new_words(std::exchange(next, log_.data()));
    });
    keep_new_words(next);
  }

  /// Empties the set, and returns how many columns it had.
  I take_count() {
    I count = 0;
    for (const I word : used()) count += std::popcount(std::exchange(bits_.data()[word], 0));
    words_ = 0;
    return count;
  }

  void clear() {
    for (const I word : used()) bits_.data()[word] = 0;
    words_ = 0;
  }

  /// Valid until the set changes.
  PlaceByBits<I> places() {
    sort_words();
    I count = 0;
    for (const I word : used()) {
      before_.data()[word] = count;
      count += std::popcount(bits_.data()[word]);
    }
    return {bits_.data(), before_.data()};
  }

  /// Empties the set into an ascending list.
  void take_columns(I* columns) {
    sort_words();
    for (const I word : used()) {
      for (Word bits = std::exchange(bits_.data()[word], 0); bits != 0; bits &= bits - 1) {
        *columns++ = word * 64 + std::countr_zero(bits);
      }
    }
    words_ = 0;
  }

  /// Calls `work(places)` for a list that ascends. The set is empty before and after.
  template <class Work>
  void with_places_of(const I* columns, I count, Work work) {
    Word* const bits = bits_.data();
    for (I k = count - 1; k >= 0; --k) {
      bits[word_of(columns[k])] |= bit_of(columns[k]);
      before_.data()[word_of(columns[k])] = k;
    }
    work(PlaceByBits<I>{bits, before_.data()});
    for (I k = 0; k < count; ++k) bits[word_of(columns[k])] = 0;
  }

 private:
  std::span<I> used() { return {used_.data(), used_.data() + words_}; }

  HWY_NOINLINE void keep_new_words(I* log_end) {
    const hn::ScalableTag<I> d;
    hn::StoreU(hn::Set(d, -1), d, log_end);
    I* next = used_.data() + words_;
    for (const I* logged = log_.data(); logged < log_end; logged += hn::Lanes(d)) {
      const auto words = hn::LoadU(d, logged);
      const auto is_new = hn::Gt(words, hn::Set(d, -1));
      hn::StoreU(compress<I>(d, words, is_new), d, next);
      next += hn::CountTrue(d, is_new);
    }
    words_ = static_cast<I>(next - used_.data());
  }

  HWY_NOINLINE void sort_words() {
    I* const sorted = spare_.data();
    if (words_ <= rank_padding) {
      std::array<I, rank_padding> ranks;
      rank_keys(used_.data(), static_cast<int>(words_), ranks.data());
      for (I k = 0, count = words_; k < count; ++k) sorted[ranks[k]] = used_.data()[k];
    } else if (const auto [first, last] = word_range(); last - first < 6 * words_) {
      for (I word = first, count = 0; word <= last; ++word) {
        sorted[count] = word;
        count += bits_.data()[word] != 0 ? 1 : 0;
      }
    } else {
      if (!word_set_) word_set_ = std::make_unique<ColumnSet>(bits_.size());
      word_set_->insert_all([&](auto insert) {
        for (const I word : used()) insert(word_of(word), bit_of(word));
      });
      const PlaceByBits<I> place = word_set_->places();
      for (const I word : used()) sorted[place(word)] = word;
      word_set_->clear();
    }
    used_.swap(spare_);
  }

  std::pair<I, I> word_range() {
    I first = used_.data()[0];
    I last = first;
    for (const I word : used()) {
      first = lesser(first, word);
      last = greater(last, word);
    }
    return {first, last};
  }

  static constexpr int log_size = 512;

  std::array<I, log_size + rank_padding> log_;
  Buffer<Word> bits_;
  Buffer<I> before_;
  Buffer<I> used_;
  Buffer<I> spare_;
  I words_ = 0;
  std::unique_ptr<ColumnSet> word_set_;  // Sorts scattered words as this set sorts columns.
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
