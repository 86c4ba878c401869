// Any matrix times any dense operand. A tile of Y, a few scalar rows by a few vectors of columns,
// is summed in registers over a whole block row and stored once. A wide Y goes in bands of columns,
// a strip of rows at a time, so that A comes from memory once.

#include <cstdint>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "cpu/locality.hpp"
#include "cpu/multiply/kernels.hpp"
#include "cpu/simd_targets.hpp"
#include "cpu/system.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/multiply/tiles.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/multiply/vectors-inl.hpp"
#include "cpu/multiply/stripe-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <class V, Index I>
using BandKernel = void (*)(const Product<V, I>& product, Band band, I first, I last);

/// Of a band; blocks get half as many. A row of X is best read in runs of 256 bytes; complex sums
/// take twice the registers.
template <class V>
inline constexpr int most_vectors =
    RealValue<V> && native_lanes<PartOf<V>> * sizeof(V) == 32 ? 8 : 4;

/// `add(sums, k)` adds entry k. In a narrow band entries take turns between two sums, so that each
/// addition need not wait for the one before.
template <class Tile, class V, Index I, class Add>
HWY_INLINE void sum_rows(const Product<V, I>& product, const Tile& stripe, I first, I last,
                         Add add) {
  constexpr bool narrow = std::tuple_size_v<typename Tile::Row> <= 4;
  const I* const offsets = product.a.offsets;
  const V* const values = product.a.values;
  for (I row = first; row < last; ++row) {
    typename Tile::Sums even{};
    typename Tile::Sums odd{};
    std::ptrdiff_t k = offsets[row];
    const std::ptrdiff_t end = offsets[row + 1];
    for (; k + 2 <= end; k += 2) {
      fetch_ahead_of(values + k);
      add(even, k);
      add(narrow ? odd : even, k + 1);
    }
    if (k < end) add(even, k);
    if (narrow) even.add(odd);
    stripe.store_row(product, row, even);
  }
}

/// An entry takes two or three cycles, so each way to add one has a loop without tests.
template <int Lanes, int Count, class V, Index I>
void scalar_tiles(const Product<V, I>& shared, Band band, I first, I last) {
  const Product<V, I> product = shared;  // The compiler then knows that no store changes it.
  constexpr std::ptrdiff_t ahead = sizeof(PartOf<V>) * Lanes * Count < 256 ? 32 : 8;
  using Tile = Stripe<V, Lanes, Count>;
  const Tile stripe(product, band);
  const BlockRows<V, I> a = product.a;
  if (a.order != nullptr) {
    return sum_rows(product, stripe, first, last, [&](auto& sums, std::ptrdiff_t k) HWY_ATTR {
      Tile::add(sums, a.values[a.order[k]], stripe.x_row(a.indices[k]));
    });
  }
  const auto add = [&](auto& sums, std::ptrdiff_t k)
                       HWY_ATTR { Tile::add(sums, a.values[k], stripe.x_row(a.indices[k])); };
  if (!band.fetches_x) return sum_rows(product, stripe, first, last, add);
  const std::ptrdiff_t last_entry = a.nnz - 1;
  sum_rows(product, stripe, first, last, [&](auto& sums, std::ptrdiff_t k) HWY_ATTR {
    stripe.fetch_x_row(a.indices[lesser(k + ahead, last_entry)]);
    add(sums, k);
  });
}

/// `Rows` rows of each block at a time. Past the last row of a block, that row is repeated.
template <int Rows, int Lanes, int Count, class V, Index I>
void block_tiles(const Product<V, I>& product, Band band, I first, I last) {
  using Tile = Stripe<V, Lanes, Count>;
  const Tile stripe(product, band);
  const BlockRows<V, I> a = product.a;
  const int width = a.shape.cols;
  const std::ptrdiff_t across = a.shape.col_stride();
  const I ahead = ceil_div(24, width);
  for (I row = first; row < last; ++row) {
    for (int top = 0; top < a.shape.rows; top += Rows) {
      const I last_to_fetch = band.fetches_x && top == 0 ? a.nnz - ahead : 0;
      std::ptrdiff_t down[Rows];
      SPARSA_UNROLLED
      for (int i = 0; i < Rows; ++i)
        down[i] = a.shape.position(lesser(top + i, a.shape.rows - 1), 0);
      typename Tile::Sums sums[Rows] = {};
      for (I k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
        const V* column = a.block(k);
        const std::int64_t x_top = std::int64_t{a.indices[k]} * width;
        const std::int64_t x_soon =
            std::int64_t{a.indices[k < last_to_fetch ? k + ahead : k]} * width;
        for (int j = 0; j < width; ++j, column += across) {
          fetch_ahead_of(a.block(k) + j * a.shape.rows + top);
          if (k < last_to_fetch) stripe.fetch_x_row(x_soon + j);
          const auto x = stripe.x_row(x_top + j);
          SPARSA_UNROLLED
          for (int i = 0; i < Rows; ++i) Tile::add(sums[i], column[down[i]], x);
        }
      }
      SPARSA_UNROLLED
      for (int i = 0; i < Rows; ++i) {
        if (top + i < a.shape.rows)
          stripe.store_row(product, std::int64_t{row} * a.shape.rows + top + i, sums[i]);
      }
    }
  }
}

template <int Lanes, int Count, class V, Index I>
BandKernel<V, I> kernel_of_width(BlockShape shape) {
  if (shape.size() == 1) return scalar_tiles<Lanes, Count, V, I>;
  // The narrow widths in between are rare, and have one height to keep the code small.
  if constexpr (Lanes == native_lanes<PartOf<V>> || Lanes * Count == parts_of<V>) {
    if (shape.rows % 4 == 0) return block_tiles<4, Lanes, Count, V, I>;
    if (shape.rows <= 2) return block_tiles<2, Lanes, Count, V, I>;
  }
  return block_tiles<3, Lanes, Count, V, I>;
}

/// For a band of `width` real numbers.
template <class V, Index I, int Lanes = native_lanes<PartOf<V>>>
BandKernel<V, I> kernel_for(BlockShape shape, int width) {
  if constexpr (Lanes == native_lanes<PartOf<V>>) {
    if (width > 4 * Lanes) return scalar_tiles<Lanes, most_vectors<V>, V, I>;
    if (width > 2 * Lanes) {
      if (shape.size() == 1) return scalar_tiles<Lanes, 4, V, I>;
      if constexpr (most_vectors<V> == 8)
        return shape.rows % 3 == 0 ? block_tiles<3, Lanes, 4, V, I>
                                   : block_tiles<2, Lanes, 4, V, I>;
    }
    if (width > Lanes) return kernel_of_width<Lanes, 2, V, I>(shape);
    if (width == Lanes) return kernel_of_width<Lanes, 1, V, I>(shape);
  } else if constexpr (Lanes > parts_of<V>) {
    if (width >= Lanes) return kernel_of_width<Lanes, 2, V, I>(shape);
  }
  if constexpr (Lanes > parts_of<V>) {
    return kernel_for<V, I, Lanes / 2>(shape, width);
  } else {
    return kernel_of_width<Lanes, 1, V, I>(shape);
  }
}

/// Whether the entries of these rows keep selecting rows of X that those just before did not.
template <Index I>
bool is_scattered(Pattern<I> a, I first, I last) {
  const std::int64_t entries = a.offsets[last] - a.offsets[first];
  const std::int64_t sample = lesser<std::int64_t>(entries / 16, 1024);
  const Touched rows = touched_by(a.indices + a.offsets[first] + entries / 2, sample, 1);
  return 4 * static_cast<std::int64_t>(rows.count()) > sample;
}

template <class V, Index I>
Band whole_band(const Product<V, I>& product, I first, I last) {
  const std::int64_t nearby_bytes = last_level_cache() / 8;
  // A larger cache belongs to many more cores than these, and is little faster than memory.
  const std::int64_t kept_bytes = lesser(last_level_cache() / 2, 64 << 20);
  const BlockRows<V, I>& a = product.a;
  const std::int64_t row_bytes = product.columns * sizeof(V);
  const int vectors = a.shape.size() == 1 ? most_vectors<V> : most_vectors<V> / 2;
  const bool aligned = (reinterpret_cast<std::uintptr_t>(product.y.data) |
                        product.y.row_stride * sizeof(V) | row_bytes) %
                           64 ==
                       0;
  return {0, product.x.col_stride == 1 ? vectors * native_lanes<PartOf<V>> / parts_of<V> : 1,
          product.columns > 1 && row_bytes * a.cols * a.shape.cols > nearby_bytes &&
              is_scattered<I>(a, first, last),
          aligned && product.x.col_stride == 1 && row_bytes * a.rows * a.shape.rows > kept_bytes};
}

template <class V, Index I>
void multiply_in_tiles(const Product<V, I>& product, I first, I last) {
  const BlockRows<V, I>& a = product.a;
  const Band whole = whole_band(product, first, last);
  const std::int64_t strip_weight = ceil_div<std::int64_t>(2048, a.shape.size());
  while (first < last) {
    const I end = product.columns <= whole.count
                      ? last
                      : lesser(last, first_row_from(a, strip_weight + first + a.offsets[first]));
    for (Band band = whole; band.first < product.columns; band.first += whole.count) {
      band.count =
          static_cast<int>(lesser<std::int64_t>(whole.count, product.columns - band.first));
      kernel_for<V, I>(a.shape, band.count * parts_of<V>)(product, band, first, end);
    }
    first = end;
  }
  if (whole.streams_y) hwy::FlushStream();
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <class V, Index I>
RowsKernel<V, I> tile_kernel() {
  return SPARSA_BEST_TARGET(multiply_in_tiles, V, I);
}

#define SPARSA_INSTANTIATE(T, I) template RowsKernel<Native<Backend, T>, I> tile_kernel();
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
