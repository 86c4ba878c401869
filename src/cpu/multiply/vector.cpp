// A matrix of scalars, stored by rows, times one contiguous column. Each stretch of rows gets the
// kernel that suits it.

#include <array>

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
#include "cpu/multiply/gather-inl.hpp"
#include "cpu/multiply/store-inl.hpp"
#include "cpu/multiply/row_sum-inl.hpp"
#include "cpu/multiply/row_batches-inl.hpp"
#include "cpu/multiply/short_rows-inl.hpp"
#include "cpu/multiply/twins-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <RealValue R, Index I>
HWY_NOINLINE HWY_FLATTEN void twin_rows(const Product<R, I>& shared, I row, I last) {
  const Product<R, I> product = shared;
  while (row < last) {
    const int count = guess_twins<I>(product.a, row, last);
    if (count > 1 && store_some_twins<Kinship::guessed>(product, row, count)) {
      row += count;
    } else {
      product.store(row, 0, row_sum(product.a, row, product.x.data));
      ++row;
    }
  }
}

/// Judges by the first few of these rows.
template <Index I>
bool are_mostly_twins(const Pattern<I>& a, I first, I rows) {
  if (a.offsets[first + rows] - a.offsets[first] < std::int64_t{shortest_twin} * rows) return false;
  const I last = first + lesser<I>(rows, 24);
  I groups = 0;
  for (I row = first; row < last; ++groups) row += guess_twins(a, row, last);
  return 3 * groups <= 2 * (last - first);
}

template <bool Remembered, RealValue R, Index I>
void real_rows(const Product<R, I>& product, I first, I last) {
  constexpr I stretch = 2048;
  for (I rows = 0; first < last; first += rows) {
    rows = lesser(stretch, last - first);
    const auto kernel = are_mostly_twins<I>(product.a, first, rows)
                            ? twin_rows<R, I>
                            : kernel_for_lengths<R>(product.a.offsets + first, rows, Remembered);
    kernel(product, first, first + rows);
  }
}

template <class V, Index I>
RowsKernel<V, I> vector_kernel([[maybe_unused]] std::int64_t rows_a_thread) {
  if constexpr (RealValue<V>) {
    constexpr std::int64_t remembered_rows = 8192;
    return rows_a_thread <= remembered_rows ? real_rows<true, V, I> : real_rows<false, V, I>;
  } else {
    return direct_rows<V, I>;
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sparsa::cpu {

template <class V, Index I>
RowsKernel<V, I> vector_kernel(std::int64_t rows_a_thread) {
  return SPARSA_BEST_GATHERING_TARGET(vector_kernel, V, I)(rows_a_thread);
}

#define SPARSA_INSTANTIATE(T, I) \
  template RowsKernel<Native<Backend, T>, I> vector_kernel(std::int64_t);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
#endif
