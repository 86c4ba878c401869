// Putting entries in order of a key, and reading arrays through such an order.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

namespace sparsa::portable {

/// 0, 1, ..., count - 1.
template <Index I, class Backend>
Buffer<I> iota(Backend backend, std::int64_t count);

/// `source[order[k]]` for each k. T is a value type or I.
template <class Backend, class T, Index I>
Buffer<T> gather(Backend backend, const T* source, const Buffer<I>& order);

/// Where each key of [0, limit] starts among `count` sorted keys.
template <class Backend, Index I>
Buffer<I> offsets_of(Backend backend, const I* sorted, std::int64_t count, std::int64_t limit);

template <class Backend, Index I>
bool is_sorted(Backend backend, const I* keys, std::int64_t count);

/// Key g is at the positions `order[offsets[g]]` up to `order[offsets[g + 1]]`, which ascend.
template <Index I>
struct Groups {
  Buffer<I> offsets;
  Buffer<I> order;
};

/// Triplets grouped by row. Within a row they keep their order.
template <Index I>
struct ByRow {
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<I> order;  ///< Where each came from.
};

}  // namespace sparsa::portable
