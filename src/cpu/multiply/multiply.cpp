// Each thread takes a run of block rows with an equal share of the entries.

#include "cpu/multiply/multiply.hpp"

#include "core/instantiate.hpp"
#include "cpu/multiply/kernels.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {
namespace {

template <class V, Index I>
RowsKernel<V, I> kernel_for(const Product<V, I>& product) {
  if (product.columns == 1 && product.x.row_stride == 1) {
    if (const auto kernel = vector_kernel(product.a)) return kernel;
  }
  return tile_kernel<V, I>();
}

}  // namespace

template <class V, Index I>
void multiply(Backend, const Product<V, I>& product, const detail::PatternAnalysis*) {
  const BlockRows<V, I>& a = product.a;
  const auto kernel = kernel_for(product);
  const std::int64_t weight = std::int64_t{a.nnz} + a.rows;
  const std::int64_t steps = weight * a.shape.size() * lesser(product.columns, 1024);
  for_each_part(weight, part_count(steps), [&](int, std::int64_t first, std::int64_t last) {
    kernel(product, first_row_from(a, first), first_row_from(a, last));
  });
}

#define SPARSA_INSTANTIATE(T, I)                                         \
  template void multiply(Backend, const Product<Native<Backend, T>, I>&, \
                         const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
