// Products of a sparse matrix with a dense operand on the CPU.
#pragma once

#include <sparsa/pattern_analysis.hpp>

#include "core/backend.hpp"
#include "core/product.hpp"

namespace sparsa::cpu {

/// `analysis` keeps what is learnt about the pattern, and may be null.
template <class V, Index I>
void multiply(Backend backend, const Product<V, I>& product,
              const detail::PatternAnalysis* analysis);

/// y += alpha * transpose(a) * x, with no pattern by rows; ignores beta.
template <class V, Index I>
void add_transposed(Backend backend, const Product<V, I>& product);

}  // namespace sparsa::cpu
