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

  /// Puts the row's columns into the set, and returns the number of its products.
  HWY_NOINLINE std::int64_t mark(I row) {
    const Terms<I> terms = terms_;
    ColumnSet<I>& columns = set();
    std::int64_t products = 0;
    const I first = terms.a.offsets[row];
    for (I p = first, end = terms.a.offsets[row + 1]; p < end; ++p) {
      const I k = terms.a.indices[p];
      products += terms.b.length(k);
      if (p > first && terms.repeats(p)) continue;
      if (masks_ != nullptr) {
        const I* const offsets = masks_->offsets.data();
        columns.insert(masks_->words.data() + offsets[k], masks_->bits.data() + offsets[k],
                       offsets[k + 1] - offsets[k]);
      } else {
        terms.prefetch(p, terms.b.indices);
        columns.insert(terms.b.indices + terms.b.offsets[k], terms.b.length(k));
      }
    }
    return products;
  }

  HWY_INLINE I length(I row, RowKind kind, I length_before) {
    switch (kind) {
      case RowKind::copied:
        return terms_.a.length(row) == 0 ? 0
                                         : terms_.b.length(terms_.a.indices[terms_.a.offsets[row]]);
      case RowKind::few:
        return few_.count(terms_, row);
      case RowKind::many:
        mark(row);
        return set_->take_count();
      default:
        return length_before;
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
