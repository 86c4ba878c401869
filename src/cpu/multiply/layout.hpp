// The layout of a prepared matrix on the CPU.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "core/prepared/vector_layout.hpp"

namespace sparsa::cpu {

/// The CPU reads plain rows in either direction.
template <class V, Index I>
std::unique_ptr<VectorLayout<Backend, V, I>> choose_layout(Backend, const BlockRows<V, I>&) {
  return nullptr;
}

}  // namespace sparsa::cpu
