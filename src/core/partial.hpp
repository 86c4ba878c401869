// What the back ends of the partial products have in common.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/magnitude.hpp"
#include "core/native.hpp"
#include "core/scaling.hpp"

namespace sparsa {

template <class V>
using PartOf = decltype(real(V{}));

template <RealValue R>
using BitsOf = std::conditional_t<sizeof(R) == 4, std::uint32_t, std::uint64_t>;

/// A sum that no product has reached holds a signalling NaN, which arithmetic never gives. That
/// saves a flag for each.
template <RealValue R>
inline constexpr auto vacant_bits =
    static_cast<BitsOf<R>>(sizeof(R) == 4 ? 0x7FA5A5A5 : 0x7FF5A5A500000000);

template <class V>
SPARSA_HOST_DEVICE V vacant() {
  // As a floating-point constant it would come out of nvcc as a quiet NaN.
  const auto bits = vacant_bits<PartOf<V>>;
  V sum{};
  __builtin_memcpy(static_cast<void*>(&sum), &bits, sizeof(bits));
  return sum;
}

template <class V>
SPARSA_HOST_DEVICE bool is_vacant(V sum) {
  return __builtin_bit_cast(BitsOf<PartOf<V>>, real(sum)) == vacant_bits<PartOf<V>>;
}

/// Zero for a vacant sum, without a branch.
template <class V>
SPARSA_HOST_DEVICE V or_zero(V sum) {
  using Bits = BitsOf<PartOf<V>>;
  const Bits kept = __builtin_bit_cast(Bits, real(sum)) & (Bits{is_vacant(sum)} - 1);
  if constexpr (RealValue<V>) {
    return __builtin_bit_cast(V, kept);
  } else {
    return {__builtin_bit_cast(PartOf<V>, kept), sum.im};
  }
}

/// What top-k compares.
template <class V>
SPARSA_HOST_DEVICE PartOf<V> score_of(V value) {
  PartOf<V> score = real(value);
  if constexpr (!RealValue<V>) score = magnitude(value);
  return std::isnan(score) ? PartOf<V>(INFINITY) : score;
}

/// At least the score, or NaN, and quicker to find.
template <class V>
SPARSA_HOST_DEVICE PartOf<V> score_bound(V value) {
  if constexpr (RealValue<V>) {
    return value;
  } else {
    return (abs(value.re) + abs(value.im)) * PartOf<V>(1.001);
  }
}

/// The order of the entries of a row in top-k, in which no two are equal.
template <RealValue R, class Column>
struct Standing {
  R score;
  Column col;

  SPARSA_HOST_DEVICE bool beats(Standing other) const {
    return score > other.score || (score == other.score && col < other.col);
  }
};

/// c = alpha * x * y + beta * c at the entries of `pattern`. Row i of x and column j of y are
/// `depth` neighbouring elements, from `x + i * x_stride` and `y + j * y_stride` on.
template <class V, Index I>
struct Sampling {
  Pattern<I> pattern;
  const V* x;
  const V* y;
  std::int64_t x_stride;
  std::int64_t y_stride;
  std::int64_t depth;
  V alpha;
  V beta;
  V* c;

  SPARSA_HOST_DEVICE void store(std::int64_t k, V sum) const {
    c[k] = beta == V(0) ? times(alpha, sum) : times(alpha, sum) + times(beta, c[k]);
  }
};

}  // namespace sparsa
