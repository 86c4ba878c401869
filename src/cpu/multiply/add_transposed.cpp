// A product against the storage order that scatters its terms, and so needs no pattern by rows.
// Each thread owns a range of Y and picks its part out of
// every row, so the sums do not depend on the number of threads.

#include "core/instantiate.hpp"
#include "cpu/multiply/multiply.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

/// `Single` promises scalars and one column. The product is taken by value, so that the compiler
/// knows that no store changes it.
template <bool Single, class V, Index I>
void scatter(const Product<V, I> product, I low, I high) {
  const BlockRows<V, I>& a = product.a;
  const BlockShape shape = Single ? BlockShape{} : a.shape;
  const std::int64_t columns = Single ? 1 : product.columns;
  for (I row = 0; row < a.rows; ++row) {
    const I end = a.offsets[row + 1];
    I k = low == 0 ? a.offsets[row] : lower_bound(a.indices, a.offsets[row], end, low);
    for (; k < end && a.indices[k] < high; ++k) {
      for (int i = 0; i < shape.rows; ++i) {
        for (int j = 0; j < shape.cols; ++j) {
          const V value =
              product.alpha * a.meaning(a.values[k * shape.size() + shape.position(i, j)]);
          const std::int64_t from = std::int64_t{row} * shape.rows + i;
          const std::int64_t to = std::int64_t{a.indices[k]} * shape.cols + j;
          for (std::int64_t c = 0; c < columns; ++c) product.y(to, c) += value * product.x(from, c);
        }
      }
    }
  }
}

}  // namespace

template <class V, Index I>
void add_transposed(Backend, const Product<V, I>& product) {
  constexpr std::int64_t steps_to_pay_for_a_search = 4;
  const BlockRows<V, I>& a = product.a;
  const std::int64_t per_entry = a.shape.size() * lesser(product.columns, 1024);
  const std::int64_t steps = a.nnz * per_entry;
  const auto parts = static_cast<int>(
      std::clamp<std::int64_t>(steps / a.rows / steps_to_pay_for_a_search, 1, part_count(steps)));
  const auto kernel = per_entry == 1 ? scatter<true, V, I> : scatter<false, V, I>;
  for_each_part(a.cols, parts, [&](int, std::int64_t low, std::int64_t high) {
    kernel(product, static_cast<I>(low), static_cast<I>(high));
  });
}

#define SPARSA_INSTANTIATE(T, I) \
  template void add_transposed(Backend, const Product<Native<Backend, T>, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
