// Rows times a contiguous vector, where the processor has masks. Each of eight rows is summed to a
// vector, and these are then summed across together.

#if SPARSA_TARGET_HAS_MASKS

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// `terms(row)` is a vector whose lanes add up to the sum of that row.
template <RealValue R, Index I, class Terms>
HWY_INLINE void store_batch(const Product<R, I>& product, std::int64_t top, Terms terms) {
  Gathered<R> rows[8];
  SPARSA_UNROLLED
  for (int row = 0; row < 8; ++row) rows[row] = terms(top + row);
  store_lanes<8>(product, top, sums_across<R>(rows));
}

template <RealValue R, Index I>
HWY_NOINLINE void batched_rows(const Product<R, I>& shared, I row, I last) {
  const Product<R, I> product = shared;
  const auto terms = [&](std::int64_t one) HWY_ATTR SPARSA_INLINED {
    return row_terms(product.a, one, product.x.data);
  };
  for (; last - row >= 8; row += 8) store_batch(product, row, terms);
  direct_rows(shared, row, last);
}

/// For rows that would leave most lanes of a gather idle.
template <RealValue R, Index I>
HWY_NOINLINE void listed_batches(const Product<R, I>& shared, I row, I last) {
  constexpr int stretch = 1024;
  const Product<R, I> product = shared;
  const I* const offsets = product.a.offsets;
  HWY_ALIGN std::array<R, stretch> products;
  while (row < last) {
    const I start = offsets[row];
    I end = row;
    while (last - end >= 8 && offsets[end + 8] - start <= stretch) end += 8;
    if (end == row) {
      end += lesser<I>(last - row, 8);
      batched_rows(shared, std::exchange(row, end), end);
      continue;
    }
    list_products(product, start, static_cast<int>(offsets[end] - start), products.data());
    const auto terms = [&](std::int64_t one) HWY_ATTR SPARSA_INLINED {
      const R* at = products.data() + (offsets[one] - start);
      std::ptrdiff_t left = offsets[one + 1] - offsets[one];
      if (left <= 8) [[likely]]
        return load_masked(at, first_lanes(left));
      Gathered<R> sums{};
      for (; left > 8; left -= 8, at += 8) sums += load<8>(at);
      return sums + load_masked(at, first_lanes(left));
    };
    for (; row < end; row += 8) store_batch(product, row, terms);
  }
}

template <RealValue R, Index I>
RowsKernel<R, I> kernel_for_lengths(const I* offsets, std::int64_t rows, bool /*remembered*/) {
  const std::int64_t entries = offsets[rows] - offsets[0];
  return 2 * entries <= 9 * rows ? listed_batches<R, I> : batched_rows<R, I>;
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
