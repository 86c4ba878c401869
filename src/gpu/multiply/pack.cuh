// Small pieces that the kernels for dense operands share.
#pragma once

#include <cstdint>

#include "core/product.hpp"
#include "gpu/primitives/pack.cuh"

namespace sparsa::gpu {

/// Whether the rows of `a` are made of aligned packs.
template <class V>
bool has_packs(Strided<V> a, std::int64_t columns, int width) {
  return a.col_stride == 1 && a.row_stride % width == 0 && columns % width == 0 &&
         reinterpret_cast<std::uintptr_t>(a.data) % (width * sizeof(V)) == 0;
}

/// Divides by one multiplication. The dividend times the divisor is under 2^31.
class Divisor {
 public:
  Divisor() = default;
  SPARSA_HOST_DEVICE explicit Divisor(int value)
      : inverse_(0x80000000U / static_cast<std::uint32_t>(value) + 1) {}

  friend __device__ int operator/(int n, Divisor d) {
    const std::uint32_t twice = 2 * n;
    return static_cast<int>(std::uint64_t{twice} * d.inverse_ >> 32);
  }

 private:
  std::uint32_t inverse_;
};

/// What lies `row` rows of X below `top`, in one instruction.
template <class Element, class V, Index Row, Index I>
__device__ const Element& rows_below(const V* top, Row row, const Product<V, I>& product) {
  return *reinterpret_cast<const Element*>(reinterpret_cast<const char*>(top) +
                                           std::int64_t{row} * product.x_row_bytes);
}

/// Updates neighbouring elements of a row of Y, from `first` on.
template <class V, int N, Index I>
__device__ void store_pack(const Product<V, I>& product, V* first, Pack<V, N> sums, bool packed_y) {
  if (packed_y) {
    auto* const target = reinterpret_cast<Pack<V, N>*>(first);
    const Pack<V, N> old = product.beta == V(0) ? Pack<V, N>{} : *target;
    unrolled<N>([&](int c) { sums.at[c] = product.updated(old.at[c], sums.at[c]); });
    store_result(target, sums);
  } else {
    unrolled<N>([&](int c) {
      V& target = first[c * product.y.col_stride];
      target = product.updated(target, sums.at[c]);
    });
  }
}

}  // namespace sparsa::gpu
