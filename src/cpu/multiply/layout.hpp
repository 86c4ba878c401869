// The layout of a prepared matrix on the CPU.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "core/prepared/vector_layout.hpp"

namespace sparsa::cpu {

/// Slices for a real matrix of scalars. Others move few index bytes as they are.
template <class V, Index I>
std::unique_ptr<VectorLayout<Backend, V, I>> choose_layout(Backend backend,
                                                           const BlockRows<V, I>& a);

}  // namespace sparsa::cpu
