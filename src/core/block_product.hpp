// The values of a product of block matrices, as the back ends take that job.
#pragma once

#include "core/block_rows.hpp"

namespace sparsa {

/// C = A * B, where A's blocks have as many columns as B's have rows. C's pattern is that of the
/// product and not empty, and its blocks are row-major.
template <class V, Index I>
struct BlockProduct {
  BlockRows<V, I> a;
  BlockRows<V, I> b;
  Pattern<I> c;
  V* values;
};

template <class Backend, Value T, Index I>
BlockProduct<Native<Backend, T>, I> native(Backend backend, const BlockProduct<T, I>& job) {
  return {native(backend, job.a), native(backend, job.b), job.c, native(backend, job.values)};
}

}  // namespace sparsa
