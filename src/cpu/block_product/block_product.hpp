// The values of a product of block matrices on the CPU.
#pragma once

#include "core/backend.hpp"
#include "core/block_product.hpp"

namespace sparsa::cpu {

template <Value T, Index I>
void multiply_blocks(Backend backend, const BlockProduct<T, I>& job);

}  // namespace sparsa::cpu
