// Reading the values of any format in the order of CSR.
#pragma once

#include <cstdint>

#include <sparsa/blocked_view.hpp>
#include <sparsa/buffer.hpp>

#include "core/native.hpp"

namespace sparsa::portable {

/// Entry e is the sum of the stored values `order[starts[e]]` up to `order[starts[e + 1]]`. A null
/// array stands for 0, 1, 2, ...
template <Index I>
struct ValueOrder {
  std::int64_t entries;
  const I* order;
  const I* starts;
};

/// Writes each entry, conjugated if asked and then times `factor`.
template <class Backend, Value T, Index I>
void gather_values(Backend backend, ValueOrder<I> from, const T* stored, bool conjugated, T factor,
                   T* values);

/// Where each entry of `scalars`, the expansion of `blocks`, is stored. `block_order` says the same
/// of the blocks, or is null.
template <class Backend, Index I>
Buffer<I> order_in_blocks(Backend backend, Pattern<I> scalars, Pattern<I> blocks,
                          const I* block_order, BlockShape shape);

}  // namespace sparsa::portable
