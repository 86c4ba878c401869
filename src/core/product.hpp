// A product with a dense operand, as the back ends see it.
#pragma once

#include <cstdint>

#include "core/block_rows.hpp"

namespace sparsa {

/// y = alpha * a * x + beta * y, where `a` has entries, and x and y have columns and lie apart.
template <class V, Index I>
struct Product {
  BlockRows<V, I> a;
  Strided<const V> x;
  Strided<V> y;
  std::int64_t columns;
  V alpha;
  V beta;
  /// From one row of x to the next. That it fits in 32 bits saves GPU kernels much arithmetic.
  std::int32_t x_row_bytes;

  /// The new value of `old`, an element of y, given that element of a * x.
  SPARSA_HOST_DEVICE V updated(const V& old, V sum) const {
    if (beta == V(0)) return scaled(alpha, sum);
    return scaled(alpha, sum) + scaled(beta, old);
  }

  SPARSA_HOST_DEVICE void store(std::int64_t row, std::int64_t col, V sum) const {
    y(row, col) = updated(y(row, col), sum);
  }

 private:
  /// A real factor leaves the other part of an infinite complex number alone.
  SPARSA_HOST_DEVICE static V scaled(V factor, V value) {
    return imag(factor) == 0 ? real(factor) * value : factor * value;
  }
};

}  // namespace sparsa
