// The one form in which kernels read any sparse matrix row by row.
#pragma once

#include <cstdint>

#include <sparsa/blocked_view.hpp>
#include <sparsa/complex.hpp>

#include "core/native.hpp"

namespace sparsa {

/// A pattern of blocks, which are 1 x 1 for the scalar formats, and their values. A row's indices
/// ascend, unless they come from triplets.
template <class V, Index I>
struct BlockRows : Pattern<I> {
  const I* order;  ///< Where each block is stored; null if the blocks are stored by rows.
  const V* values;
  BlockShape shape;
  bool conjugated;

  SPARSA_HOST_DEVICE std::int64_t stored_at(I k) const { return order != nullptr ? order[k] : k; }
  SPARSA_HOST_DEVICE const V* block(I k) const { return values + stored_at(k) * shape.size(); }
  /// What a stored value stands for.
  SPARSA_HOST_DEVICE V meaning(V stored) const { return conjugated ? conj(stored) : stored; }
};

/// Work is shared out by weight, which counts both entries and rows. This is the first row that has
/// at least `weight` before it, or else `a.rows`.
template <Index I>
SPARSA_HOST_DEVICE I first_row_from(const Pattern<I>& a, std::int64_t weight) {
  I first = 0;
  for (I last = a.rows; first < last;) {
    const I middle = first + (last - first) / 2;
    if (a.offsets[middle] < weight - middle) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

template <class Backend, Value T, Index I>
BlockRows<Native<Backend, T>, I> native(Backend backend, const BlockRows<T, I>& a) {
  return {a, a.order, native(backend, a.values), a.shape, a.conjugated};
}

}  // namespace sparsa
