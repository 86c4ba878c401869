// A matrix, stored by rows, times one contiguous column.
//
// Where short rows keep changing in length, a loop of each one's own length is mispredicted, which
// costs more than the row. There the products of a stretch of entries are listed in one flat loop,
// and each row then sums a fixed number of them under a mask. Short rows that keep their length
// have a loop for that length. Other rows are summed directly, and so are square blocks.

#include <array>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "cpu/multiply/kernels.hpp"
#include "cpu/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/multiply/vector.cpp"
#include <hwy/foreach_target.h>

// clang-format off
#include "cpu/multiply/vectors-inl.hpp"
#include "cpu/multiply/row_sum-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Each kernel works on a copy of the product, so that the compiler knows that no store changes it.

template <class V, Index I>
HWY_NOINLINE void direct_rows(const Product<V, I>& shared, I first, I last) {
  const Product<V, I> product = shared;
  if (product.beta == V(0) && imag(product.alpha) == 0) {
    V* y = &product.y(first, 0);
    for (std::int64_t row = first; row < last; ++row, y += product.y.row_stride) {
      *y = real(product.alpha) * row_sum(product.a, row, product.x.data);
    }
    return;
  }
  for (I row = first; row < last; ++row) {
    product.store(row, 0, row_sum(product.a, row, product.x.data));
  }
}

template <RealValue R, Index I>
HWY_INLINE void list_products(const Product<R, I>& product, I first, int count, R* products) {
  constexpr int lanes = gathered_lanes<R>;
  const R* const values = product.a.values + first;
  const I* const indices = product.a.indices + first;
  int k = 0;
  for (; k + 8 <= count; k += 8) {
    fetch_ahead_of(values + k);
    fetch_ahead_of(indices + k);
    SPARSA_UNROLLED
    for (int at = k; at < k + 8; at += lanes) {
      store(load<lanes>(values + at) * gather(product.x.data, indices + at), products + at);
    }
  }
  for (; k < count; ++k) products[k] = values[k] * product.x.data[indices[k]];
}

/// Reads `Reach` products at a time, whatever the count.
template <int Reach, RealValue R>
HWY_INLINE R sum_listed(const R* products, int count) {
  const hn::CappedTag<R, Reach> d;
  constexpr int lanes = hn::MaxLanes(d);
  const hn::RebindToSigned<decltype(d)> di;
  auto sums = hn::Zero(d);
  int done = 0;
  do {
    const auto left = hn::Set(di, count - done);
    SPARSA_UNROLLED
    for (int at = 0; at < Reach; at += lanes) {
      const auto wanted = hn::RebindMask(d, hn::Gt(left, hn::Iota(di, at)));
      sums = hn::Add(sums, hn::IfThenElseZero(wanted, hn::LoadU(d, products + done + at)));
    }
  } while ((done += Reach) < count);
  return hn::GetLane(hn::SumOfLanes(d, sums));
}

template <int Reach, RealValue R, Index I>
HWY_NOINLINE void listed_rows(const Product<R, I>& shared, I row, I last) {
  constexpr int stretch = 512;
  const Product<R, I> product = shared;
  const I* const offsets = product.a.offsets;
  HWY_ALIGN std::array<R, stretch + Reach> products{};
  while (row < last) {
    const I start = offsets[row];
    if (offsets[row + 1] - start > stretch / 4) {
      direct_rows(shared, row, row + 1);
      ++row;
      continue;
    }
    const auto count = static_cast<int>(lesser<I>(offsets[last] - start, stretch));
    list_products(product, start, count, products.data());
    for (I at = 0, end = 0; row < last && (end = offsets[row + 1] - start) <= count; at = end) {
      product.store(row++, 0, sum_listed<Reach>(&products[at], static_cast<int>(end - at)));
    }
  }
}

/// Stores rows for as long as they have this length, and returns the first that has not.
template <int Length, RealValue R, Index I>
I rows_of_length(const Product<R, I>& shared, I row, I last) {
  const Product<R, I> product = shared;
  const BlockRows<R, I>& a = product.a;
  R* y = &product.y(row, 0);
  for (std::ptrdiff_t k = a.offsets[row]; row < last && a.offsets[row + 1] == k + Length; ++row) {
    fetch_ahead_of(a.values + k);
    if constexpr (Length > 4) fetch_ahead_of(a.indices + k);
    R sum = 0;
    SPARSA_UNROLLED
    for (int step = 0; step < Length; ++step, ++k)
      sum += a.values[k] * product.x.data[a.indices[k]];
    *y = product.updated(*y, sum);
    y += product.y.row_stride;
  }
  return row;
}

template <RealValue R, Index I, int... Lengths>
void even_rows(const Product<R, I>& product, I row, I last) {
  static constexpr std::array kernels{rows_of_length<Lengths, R, I>...};
  while (row < last) {
    if (const I length = product.a.length(row); length < std::ssize(kernels)) {
      row = kernels[length](product, row, last);
    } else {
      direct_rows(product, row, row + 1);
      ++row;
    }
  }
}

/// Judges by the first `rows` rows. `remembered` says that the processor can learn their lengths.
template <RealValue R, Index I>
RowsKernel<R, I> kernel_for(const I* offsets, std::int64_t rows, bool remembered) {
  const std::int64_t entries = offsets[rows] - offsets[0];
  I changes = 0;
  for (int row = 1; row < rows; ++row) {
    changes += offsets[row + 1] - offsets[row] != offsets[row] - offsets[row - 1] ? 1 : 0;
  }
  if (changes <= rows / 16 && entries <= 9 * rows)
    return even_rows<R, I, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9>;

  constexpr std::int64_t cycles_a_misprediction = 16;
  constexpr int cycles_a_listed_row = 6;
  const bool pays_to_list =
      changes * cycles_a_misprediction > rows * cycles_a_listed_row + entries / 2;
  if (remembered || !pays_to_list) return direct_rows<R, I>;
  if (entries <= 3 * rows) return listed_rows<4, R, I>;
  return entries <= 7 * rows ? listed_rows<8, R, I> : listed_rows<16, R, I>;
}

template <RealValue R, Index I>
void real_rows(const Product<R, I>& product, I first, I last) {
  constexpr I stretch = 2048;
  constexpr I sample = 64;
  const bool remembered = last - first <= 8192;
  for (I rows = 0; first < last; first += rows) {
    rows = lesser(stretch, last - first);
    kernel_for<R>(product.a.offsets + first, lesser(sample, rows), remembered)(product, first,
                                                                               first + rows);
  }
}

/// A row or column of a block, in vectors. The last overlaps the one before if it has to.
template <RealValue R, int Side>
struct Line {
  static constexpr int lanes = std::min<int>(std::bit_floor(unsigned{Side}), native_lanes<R>);
  static constexpr int count = ceil_div(Side, lanes);
  static constexpr int start(int v) { return std::min(v * lanes, Side - lanes); }

  Vector<R, lanes> vectors[count];

  HWY_INLINE std::array<R, Side> elements() const {
    std::array<R, Side> all;
    SPARSA_UNROLLED
    for (int k = 0; k < Side; ++k) all[k] = vectors[k / lanes][k - start(k / lanes)];
    return all;
  }
};

/// Each place in a block has a sum of its own until the row ends.
template <int Side, Layout L, RealValue R, Index I>
void square_blocks(const Product<R, I>& shared, I first, I last) {
  using Sums = Line<R, Side>;
  const Product<R, I> product = shared;
  const BlockRows<R, I>& a = product.a;
  for (I row = first; row < last; ++row) {
    Sums lines[Side] = {};
    for (I k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const R* const block = a.values + a.stored_at(k) * (Side * Side);
      const R* const x = product.x.data + std::int64_t{a.indices[k]} * Side;
      SPARSA_UNROLLED
      for (int at = 0; at < Side * Side; at += 64 / sizeof(R)) fetch_ahead_of(block + at);
      SPARSA_UNROLLED
      for (int line = 0; line < Side; ++line) {
        SPARSA_UNROLLED
        for (int v = 0; v < Sums::count; ++v) {
          const auto values = load<Sums::lanes>(block + line * Side + Sums::start(v));
          lines[line].vectors[v] += L == Layout::row_major
                                        ? values * load<Sums::lanes>(x + Sums::start(v))
                                        : values * x[line];
        }
      }
    }
    std::array<R, Side> sums{};
    SPARSA_UNROLLED
    for (int line = 0; line < Side; ++line) {
      const std::array<R, Side> elements = lines[line].elements();
      SPARSA_UNROLLED
      for (int k = 0; k < Side; ++k) sums[L == Layout::row_major ? line : k] += elements[k];
    }
    SPARSA_UNROLLED
    for (int i = 0; i < Side; ++i) product.store(std::int64_t{row} * Side + i, 0, sums[i]);
  }
}

template <RealValue R, Index I, int... Sides>
RowsKernel<R, I> block_kernel(BlockShape shape) {
  RowsKernel<R, I> kernel = nullptr;
  ((shape == BlockShape{Sides, Sides, Layout::row_major}
        ? kernel = square_blocks<Sides, Layout::row_major, R, I>
    : shape == BlockShape{Sides, Sides, Layout::col_major}
        ? kernel = square_blocks<Sides, Layout::col_major, R, I>
        : nullptr),
   ...);
  return kernel;
}

template <class V, Index I>
RowsKernel<V, I> vector_kernel(const BlockRows<V, I>& a) {
  const bool plain = a.shape.size() == 1 && a.order == nullptr;
  if constexpr (RealValue<V>) {
    return plain ? real_rows<V, I> : block_kernel<V, I, 2, 3, 4, 6, 8>(a.shape);
  } else {
    return plain ? direct_rows<V, I> : nullptr;
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <class V, Index I>
RowsKernel<V, I> vector_kernel(const BlockRows<V, I>& a) {
  return SPARSA_BEST_TARGET(vector_kernel, V, I)(a);
}

#define SPARSA_INSTANTIATE(T, I) \
  template RowsKernel<Native<Backend, T>, I> vector_kernel(const BlockRows<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
