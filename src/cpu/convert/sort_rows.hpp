// Sorting the rows of CSR arrays in place.
#pragma once

#include "core/native.hpp"

namespace sparsa::cpu {

/// Sorts each of the rows from `first` to before `last` by column. Duplicates are summed in the
/// order in which they stood, and each leaves a column of -1 after their sum. Returns how many.
template <class V, Index I>
I sort_rows(const I* offsets, I first, I last, I* columns, V* values);

}  // namespace sparsa::cpu
