// Consecutive rows with the same columns, as the unknowns of one node of a mesh have, times a
// contiguous vector. They share each gather from x, which costs more than all else in a row.

#include "core/product.hpp"
#include "cpu/multiply/twins.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

/// Whether rows are known to have the same columns, or only look as if they had.
enum class Kinship : std::uint8_t { known, guessed };

/// The rows have one length, of at least `shortest_twin`. False, with nothing stored, where the
/// guess was wrong.
template <Kinship K, int Count, RealValue R, Index I>
HWY_INLINE bool store_twins(const Product<R, I>& product, std::int64_t row) {
  constexpr int lanes = gathered_lanes<R>;
  const BlockRows<R, I>& a = product.a;
  const std::ptrdiff_t length = a.offsets[row + 1] - a.offsets[row];
  const R* const values = a.values + a.offsets[row];
  const I* const indices = a.indices + a.offsets[row];
  Gathered<R> sums[8] = {};
  Vector<I, lanes> unlike{};
  const auto add = [&](std::ptrdiff_t k, auto wanted) HWY_ATTR {
    const Gathered<R> x = gather(product.x.data, indices + k);
    if constexpr (fetches_ahead) {
      // In the order of the arrays, which is not that in which the rows are read.
      const std::ptrdiff_t later = Count * (length + k);
      fetch_ahead_of(indices + later);
      SPARSA_UNROLLED
      for (int at = 0; at < Count * lanes; at += 64 / sizeof(R))
        fetch_ahead_of(values + later + at);
    }
    SPARSA_UNROLLED
    for (int twin = 0; twin < Count; ++twin) {
      const std::ptrdiff_t at = twin * length + k;
      sums[twin] += wanted(load<lanes>(values + at) * x);
      if (K == Kinship::guessed) unlike |= load<lanes>(indices + k) ^ load<lanes>(indices + at);
    }
  };

  std::ptrdiff_t k = 0;
  for (; k + lanes < length; k += lanes) add(k, [](Gathered<R> terms) HWY_ATTR { return terms; });
  // The last step ends with the row, and leaves out what the one before has added.
  static constexpr std::array<R, 16> ones_from_8{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
  const auto is_new = load<lanes>(&ones_from_8[8 - (k + lanes - length)]) != 0;
  add(length - lanes, [&](Gathered<R> terms) HWY_ATTR { return is_new ? terms : 0; });

  if (K == Kinship::guessed && any_lane<I, lanes>(unlike)) return false;
  std::array<R, Count> totals;
#if SPARSA_TARGET_HAS_MASKS
  const Gathered<R> across = sums_across<R>(sums);
  std::memcpy(totals.data(), &across, sizeof totals);
#else
  SPARSA_UNROLLED
  for (int twin = 0; twin < Count; ++twin) totals[twin] = sum_of_lanes<R, lanes>(sums[twin]);
#endif
  store_rows(product, row, totals);
  return true;
}

/// For a count from 2 to `most_twins`.
template <Kinship K, int Count = 2, RealValue R, Index I>
HWY_INLINE bool store_some_twins(const Product<R, I>& product, std::int64_t row, int count) {
  if constexpr (Count < most_twins) {
    if (count > Count) return store_some_twins<K, Count + 1>(product, row, count);
  }
  return store_twins<K, Count>(product, row);
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
