// A pattern renumbered to the columns that have entries, so that a table with a place for each
// column is no larger than the pattern, even where the columns are in the billions.
#pragma once

#include <sparsa/buffer.hpp>

#include "core/native.hpp"

namespace sparsa::cpu {

template <Index I>
class UsedColumns {
 public:
  explicit UsedColumns(Pattern<I> a);

  /// The columns keep their order. Shares the offsets of the original.
  Pattern<I> pattern() const { return pattern_; }

  /// Turns new column numbers back into the original ones.
  void restore(I* columns, I count) const;

 private:
  Buffer<I> originals_;
  Buffer<I> indices_;
  Pattern<I> pattern_;
};

}  // namespace sparsa::cpu
