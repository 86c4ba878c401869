// Rows times a contiguous vector, where the processor has no masks.
//
// Where short rows keep changing in length, a loop of each one's own length is mispredicted, which
// costs more than the row. There each row sums a fixed number of listed products, and blanks out
// those of other rows. Short rows that keep their length have a loop for that length.

#if !SPARSA_TARGET_HAS_MASKS

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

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

/// Judges by the first few of `rows` rows. `remembered` says that the processor can learn their
/// lengths.
template <RealValue R, Index I>
RowsKernel<R, I> kernel_for_lengths(const I* offsets, std::int64_t rows, bool remembered) {
  rows = lesser(rows, 64);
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

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
