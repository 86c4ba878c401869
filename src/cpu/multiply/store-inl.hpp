// Stores the sums of consecutive rows in a y of one column.

#include <array>

#include "core/product.hpp"

HWY_BEFORE_NAMESPACE();
namespace sparsa::cpu::HWY_NAMESPACE {

template <std::size_t Count, RealValue R, Index I>
HWY_INLINE void store_rows(const Product<R, I>& product, std::int64_t top,
                           const std::array<R, Count>& sums) {
  if (product.y.row_stride == 1 && product.beta == 0) [[likely]] {
    SPARSA_UNROLLED
    for (std::size_t k = 0; k < Count; ++k) product.y.data[top + k] = product.alpha * sums[k];
  } else {
    SPARSA_UNROLLED
    for (std::size_t k = 0; k < Count; ++k) product.store(top + k, 0, sums[k]);
  }
}

template <int Lanes, RealValue R, Index I>
HWY_INLINE void store_lanes(const Product<R, I>& product, std::int64_t top, Vector<R, Lanes> sums) {
  if (product.y.row_stride == 1) [[likely]] {
    R* const y = product.y.data + top;
    sums *= product.alpha;
    store(product.beta == 0 ? sums : sums + product.beta * load<Lanes>(y), y);
  } else {
    SPARSA_UNROLLED
    for (int lane = 0; lane < Lanes; ++lane) product.store(top + lane, 0, sums[lane]);
  }
}

}  // namespace sparsa::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
