// Products of a sparse matrix with a dense operand on the GPU.
#pragma once

#include <functional>
#include <memory>

#include <sparsa/pattern_analysis.hpp>

#include "core/backend.hpp"
#include "core/prepared/vector_layout.hpp"
#include "core/product.hpp"

namespace sparsa::gpu {

/// `analysis` keeps what is learnt about the pattern, and may be null.
template <class V, Index I>
void multiply(Backend backend, const Product<V, I>& product,
              const detail::PatternAnalysis* analysis);

/// The same, but runs `earlier` once it has all its memory and before it touches y.
template <class V, Index I>
void multiply_after(const std::function<void()>& earlier, Backend backend,
                    const Product<V, I>& product, const detail::PatternAnalysis* analysis);

/// The layout of a prepared matrix, whose values are in the order of its rows.
template <class V, Index I>
std::unique_ptr<VectorLayout<Backend, V, I>> choose_layout(Backend backend,
                                                           const BlockRows<V, I>& a);

}  // namespace sparsa::gpu
