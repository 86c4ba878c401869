// One thread for each row copies its part of a block, and then one for each block inverts it in
// place, by Gauss-Jordan elimination with row pivoting.

#include "portable/block_inverses.hpp"

#include <sparsa/buffer.hpp>

#include "portable/target.hpp"

namespace sparsa::portable {
namespace {

/// False if the block is singular or its inverse is not finite.
template <class V>
SPARSA_HOST_DEVICE bool invert(Strided<V> a, int size, int* pivots) {
  const auto exchange = [](V& x, V& y) {
    const V old = x;
    x = y;
    y = old;
  };
  const auto size_of = [](V z) { return greater(abs(real(z)), abs(imag(z))); };
  for (int k = 0; k < size; ++k) {
    int pivot = k;
    for (int i = k + 1; i < size; ++i) pivot = size_of(a(i, k)) > size_of(a(pivot, k)) ? i : pivot;
    pivots[k] = pivot;
    const V inverse = V(1) / a(pivot, k);
    if (inverse == V(0)) return false;
    a(pivot, k) = 1;
    for (int j = 0; j < size; ++j) {
      exchange(a(k, j), a(pivot, j));
      a(k, j) *= inverse;
    }
    for (int i = 0; i < size; ++i) {
      if (i == k) continue;
      const V factor = a(i, k);
      a(i, k) = 0;
      for (int j = 0; j < size; ++j) a(i, j) -= factor * a(k, j);
    }
  }
  bool finite = true;
  for (int i = 0; i < size; ++i) {
    for (int k = size - 1; k >= 0; --k) exchange(a(i, k), a(i, pivots[k]));
    for (int j = 0; j < size; ++j) finite = finite && V(0) * a(i, j) == V(0);
  }
  return finite;
}

}  // namespace

template <class Backend, class V>
std::int64_t invert_in_place(Backend backend, V* blocks, std::int64_t rows, int block_size) {
  auto storage = Buffer<int>::zeros(rows, backend.device);
  int* const pivots = storage.data();
  for_each(backend, ceil_div(rows, block_size), [=] SPARSA_KERNEL(std::int64_t block) {
    const std::int64_t first = block * block_size;
    const auto size = static_cast<int>(lesser(rows - first, block_size));
    if (!invert<V>({blocks + first * block_size, size, 1}, size, pivots + first))
      pivots[first] = -1;
  });
  return reduce(backend, rows, rows, Min{},
                [=] SPARSA_KERNEL(std::int64_t row) { return pivots[row] < 0 ? row : rows; });
}

template <class Backend, Value T, Index I>
std::int64_t invert_blocks(Backend backend, CsrView<const T, I> matrix, int block_size, I* offsets,
                           I* indices, T* values) {
  const auto a = native(backend, matrix);
  auto* const blocks = native(backend, values);
  for_each(backend, a.rows, [=] SPARSA_KERNEL(std::int64_t row) {
    const auto first = static_cast<I>(row - row % block_size);
    const I size = lesser(a.rows - first, block_size);
    const auto start = static_cast<I>(std::int64_t{first} * block_size + (row - first) * size);
    if (row == 0) offsets[0] = 0;
    offsets[row + 1] = start + size;
    const I end = a.offsets[row + 1];
    I k = lower_bound(a.indices, a.offsets[row], end, first);
    for (I j = 0; j < size; ++j) {
      indices[start + j] = first + j;
      blocks[start + j] = 0;
      if (k < end && a.indices[k] == first + j) blocks[start + j] = a.values[k++];
    }
  });
  return invert_in_place(backend, blocks, a.rows, block_size);
}

#define SPARSA_INSTANTIATE(T, I) \
  template std::int64_t invert_blocks(Target, CsrView<const T, I>, int, I*, I*, T*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
