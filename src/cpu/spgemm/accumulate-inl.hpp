// The sums of a row whose columns are known. Like rows are summed together, one in each lane of a
// vector, and twin rows of B are added in one sweep, so that much index work is shared. Each sum
// takes its terms in the order of A's entries, and so gets the same bits whichever way it is made.

#include <array>

#include <sparsa/complex.hpp>

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

inline constexpr int bundle_rows = 4;

/// Where each lane's row starts, in rows from the first. Spare lanes repeat the last row.
using LaneRows = std::array<std::ptrdiff_t, bundle_rows>;

template <class V>
struct Lanes {
  using Vector [[gnu::vector_size(bundle_rows * sizeof(V))]] = V;
  Vector lanes;

  HWY_INLINE static Lanes gather(const V* first, const LaneRows& rows, std::ptrdiff_t step) {
    return {Vector{first[0], first[rows[1] * step], first[rows[2] * step], first[rows[3] * step]}};
  }
  V operator[](int lane) const { return lanes[lane]; }

  HWY_INLINE void add(const Lanes& x, V y) { lanes += x.lanes * y; }
  HWY_INLINE void add(const Lanes& x, const Lanes& y) { lanes += x.lanes * y.lanes; }
};

template <class R, std::size_t Alignment>
struct Lanes<Complex<R, Alignment>> {
  using V = Complex<R, Alignment>;
  typename Lanes<R>::Vector re;
  typename Lanes<R>::Vector im;

  HWY_INLINE static Lanes gather(const V* first, const LaneRows& rows, std::ptrdiff_t step) {
    return {Lanes<R>::gather(&first->re, rows, 2 * step).lanes,
            Lanes<R>::gather(&first->im, rows, 2 * step).lanes};
  }
  V operator[](int lane) const { return {re[lane], im[lane]}; }

  template <class Factor>
  HWY_INLINE void add(const Lanes& x, const Factor& y) {
    re += x.re * y.re - x.im * y.im;
    im += x.re * y.im + x.im * y.re;
  }
};

/// The three ways to sum have a `Sum` type, the `weight` that entry p of A gives, and `add`, which
/// adds that weight times entry q of B, whose row has `length` entries.
template <class V>
struct OneRow {
  using Sum = V;
  static constexpr bool meets_twins = true;
  const V* a;
  const V* b;

  V weight(std::ptrdiff_t p) const { return a[p]; }
  void add(V& sum, V weight, std::ptrdiff_t q, std::ptrdiff_t /*length*/) const {
    sum += times(weight, b[q]);
  }
};

template <class V, RowKind Kind>
struct LikeRows {
  using Sum = Lanes<V>;
  static constexpr bool meets_twins = Kind == RowKind::twin;
  const V* a;
  const V* b;
  LaneRows rows;
  std::ptrdiff_t a_length;

  HWY_INLINE Sum weight(std::ptrdiff_t p) const { return Sum::gather(a + p, rows, a_length); }
  HWY_INLINE void add(Sum& sum, const Sum& weight, std::ptrdiff_t q, std::ptrdiff_t length) const {
    if constexpr (Kind == RowKind::twin) {
      sum.add(weight, b[q]);
    } else {
      sum.add(weight, Sum::gather(b + q, rows, length));
    }
  }
};

/// Adds the terms of `Count` entries of A from p on, which select the same columns.
template <int Count, Index I, class Rows, class Place>
HWY_INLINE void add_terms(const Terms<I>& terms, I p, const Rows& rows, Place place,
                          typename Rows::Sum* HWY_RESTRICT sums) {
  using Sum = typename Rows::Sum;
  std::array<Sum, Count> weights;
  for (int t = 0; t < Count; ++t) weights[t] = rows.weight(p + t);
  const std::ptrdiff_t first = terms.b.offsets[terms.a.indices[p]];
  const std::ptrdiff_t length = terms.b.length(terms.a.indices[p]);
  const I* const columns = terms.b.indices;
  for (std::ptrdiff_t q = first; q < first + length; ++q) {
    Sum& target = sums[place(columns[q])];
    Sum sum = target;
    for (int t = 0; t < Count; ++t) rows.add(sum, weights[t], q + t * length, length);
    target = sum;
  }
}

/// `place(column)` is where that column's sum is, among the `length` of them.
template <Index I, class Rows, class Place>
HWY_INLINE void accumulate(const Terms<I>& terms, I row, Rows rows, Place place,
                           typename Rows::Sum* sums, I length) {
  std::memset(static_cast<void*>(sums), 0, length * sizeof(*sums));
  for (I p = terms.a.offsets[row], end = terms.a.offsets[row + 1]; p < end;) {
    terms.prefetch(p, terms.b.indices, rows.b);
    if constexpr (Rows::meets_twins) {
      if (end - p > 1 && terms.repeats(p + 1)) {
        if (end - p > 2 && terms.repeats(p + 2)) {
          add_terms<3>(terms, std::exchange(p, p + 3), rows, place, sums);
        } else {
          add_terms<2>(terms, std::exchange(p, p + 2), rows, place, sums);
        }
        continue;
      }
    }
    add_terms<1>(terms, p++, rows, place, sums);
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
