// Finds the length or the columns of rows of the product, by the method that suits each kind.

#include <algorithm>
#include <optional>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <Index I>
class RowPatterns {
 public:
  explicit RowPatterns(const Factors<I>& factors) : terms_(factors), masks_(factors.b_masks) {}

  FewProducts<I>& few() { return few_; }

  /// Made on first use, as most matrices with short rows never need one.
  ColumnSet<I>& set() { return set_ ? *set_ : set_.emplace(terms_.b.cols); }

  ColumnMarks<I>& marks() { return marks_ ? *marks_ : marks_.emplace(terms_.b.cols); }

  /// Puts the row's columns into the set.
  HWY_NOINLINE void mark(I row) {
    if (masks_ == nullptr) {
      return mark_with(terms_, row, [columns = terms_.b.indices](auto insert, std::ptrdiff_t q) {
        insert(word_of(columns[q]), bit_of(columns[q]));
      });
    }
    Terms<I> by_words = terms_;
    by_words.b.offsets = masks_->offsets.data();
    by_words.b.indices = masks_->words.data();
    const Word* const bits = masks_->bits.data();
    mark_with(
        by_words, row,
        [bits, words = by_words.b.indices](auto insert, std::ptrdiff_t q) {
          insert(words[q], bits[q]);
        },
        bits);
  }

  /// The length of the row before lies just ahead of `length`.
  HWY_INLINE void count(I row, RowKind kind, I* length) {
    switch (kind) {
      case RowKind::copied:
        *length = terms_.b.length(terms_.a.indices[terms_.a.offsets[row]]);
        return;
      case RowKind::few:
        return few_.count(terms_, row, row + 1, length);
      case RowKind::crowded:
        *length = marks_of(row).take_count();
        return;
      case RowKind::many:
        mark(row);
        *length = set_->take_count();
        return;
      default:
        *length = length[-1];
    }
  }

  HWY_INLINE void count_batch(I first, I last, RowKind kind, I* lengths) {
    kind == RowKind::few ? few_.count(terms_, first, last, lengths) : count(first, kind, lengths);
  }

  /// The columns of the row before lie just ahead of `columns`.
  HWY_NOINLINE void write_columns(I row, RowKind kind, I* columns, I length) {
    switch (kind) {
      case RowKind::copied:
        std::copy_n(terms_.b.indices + terms_.b.offsets[terms_.a.indices[terms_.a.offsets[row]]],
                    length, columns);
        return;
      case RowKind::few:
        return few_.write_columns(terms_, row, columns);
      case RowKind::crowded:
        std::ranges::copy(marks_of(row).take_columns(), columns);
        return;
      case RowKind::many:
        mark(row);
        return set_->take_columns(columns);
      default:
        return copy_shifted(columns - length, length, kind == RowKind::shifted ? 1 : 0, columns);
    }
  }

  static void copy_shifted(const I* HWY_RESTRICT from, I length, I shift, I* HWY_RESTRICT to) {
    for (I k = 0; k < length; ++k) to[k] = from[k] + shift;
  }

 private:
  /// Calls `step(q)` for each entry q that the row selects from B, but for those of twins.
  template <class Step, class... Elements>
  HWY_INLINE static void for_each_selected(const Terms<I> terms, I row, Step step,
                                           const Elements*... also_read) {
    const I first = terms.a.offsets[row];
    for (I p = first, end = terms.a.offsets[row + 1]; p < end; ++p) {
      if (terms.repeats(p) && p > first) continue;
      terms.prefetch(p, terms.b.indices, also_read...);
      const I* const bounds = terms.b.offsets + terms.a.indices[p];
      for (std::ptrdiff_t q = bounds[0], last = bounds[1]; q < last; ++q) step(q);
    }
  }

  template <class Step, class... Elements>
  HWY_INLINE void mark_with(const Terms<I> terms, I row, Step step, const Elements*... also_read) {
    set().insert_all([&](auto insert) {
      for_each_selected(terms, row, [&](std::ptrdiff_t q) { step(insert, q); }, also_read...);
    });
  }

  HWY_NOINLINE ColumnMarks<I>& marks_of(I row) {
    for_each_selected(terms_, row,
                      [used = marks().data(), columns = terms_.b.indices](std::ptrdiff_t q) {
                        used[columns[q]] = ColumnMarks<I>::Mark::used;
                      });
    return *marks_;
  }

  Terms<I> terms_;
  const RowMasks<I>* masks_;
  FewProducts<I> few_;
  std::optional<ColumnSet<I>> set_;
  std::optional<ColumnMarks<I>> marks_;
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
