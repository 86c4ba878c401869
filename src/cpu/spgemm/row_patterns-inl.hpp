// Finds the length or the columns of rows of the product, by the method that suits each kind.

#include <algorithm>
#include <optional>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <Index I>
class RowPatterns {
 public:
  explicit RowPatterns(const Factors<I>& factors) : terms_(factors), masks_(factors.b_masks) {}

  FewProducts<I>& few() { return few_; }

  /// Made on first use, as most matrices with short rows never need one.
  ColumnSet<I>& set() { return set_ ? *set_ : set_.emplace(terms_.b.cols); }

  /// Puts the row's columns into the set.
  HWY_NOINLINE void mark(I row) {
    const Terms<I> terms = terms_;
    const auto for_each_term = [&, first = terms.a.offsets[row],
                                end = terms.a.offsets[row + 1]](auto body) {
      for (I p = first; p < end; ++p) {
        if (!terms.repeats(p) || p == first) body(p, terms.a.indices[p]);
      }
    };
    if (masks_ == nullptr) {
      return set().insert_all([&, b = terms.b](auto insert) {
        for_each_term([&](I p, I k) {
          terms.prefetch(p, b.indices);
          for (const I column : std::span(b.indices + b.offsets[k], b.indices + b.offsets[k + 1])) {
            insert(word_of(column), bit_of(column));
          }
        });
      });
    }
    set().insert_all([&, offsets = masks_->offsets.data(), words = masks_->words.data(),
                      bits = masks_->bits.data()](auto insert) {
      for_each_term([&](I, I k) {
        for (std::ptrdiff_t q = offsets[k], end = offsets[k + 1]; q < end; ++q) {
          insert(words[q], bits[q]);
        }
      });
    });
  }

  /// The length of the row before lies just ahead of `length`.
  HWY_INLINE void count(I row, RowKind kind, I* length) {
    switch (kind) {
      case RowKind::copied:
        *length = terms_.b.length(terms_.a.indices[terms_.a.offsets[row]]);
        return;
      case RowKind::few:
        return few_.count(terms_, row, row + 1, length);
      case RowKind::many:
        mark(row);
        *length = set_->take_count();
        return;
      default:
        *length = length[-1];
    }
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
  Terms<I> terms_;
  const RowMasks<I>* masks_;
  FewProducts<I> few_;
  std::optional<ColumnSet<I>> set_;
};

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
