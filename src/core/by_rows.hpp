// Any sparse operand as block rows. Those stored by columns or as triplets get a pattern by rows
// that points at their values, so that no kernel has to scatter its sums.
#pragma once

#include <cstdint>
#include <memory>

#include <sparsa/operand.hpp>

#include "core/block_rows.hpp"

namespace sparsa::detail {

template <Value T, Index I>
struct ByRows {
  BlockRows<T, I> matrix;
  /// Where to keep what is learnt about this pattern; null if it does not last.
  const PatternAnalysis* analysis;
  /// The index arrays, unless they are the operand's own.
  std::shared_ptr<const void> storage;
};

template <Value T, Index I>
bool is_stored_by_columns(const SparseOperand<T, I>& a) {
  return std::holds_alternative<CscView<const T, I>>(a.stored) ||
         std::holds_alternative<BscView<const T, I>>(a.stored);
}

/// Whether a pattern that had to be regrouped stays with its owner.
enum class Keep : std::uint8_t { no, yes };

template <Value T, Index I>
ByRows<T, I> by_rows(const SparseOperand<T, I>& a, Keep keep);

}  // namespace sparsa::detail
