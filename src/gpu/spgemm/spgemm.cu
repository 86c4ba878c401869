// Writes out every product as a triplet, and sorts them.

#include "gpu/spgemm/spgemm.hpp"

#include "core/instantiate.hpp"
#include "gpu/convert/convert.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"
#include "portable/entries.hpp"

namespace sparsa::gpu {

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> left, CsrView<const T, I> right) {
  const Device device = backend.device;
  const auto a = native(backend, left);
  const auto b = native(backend, right);
  const std::int64_t products = portable::count_products<Backend, I>(backend, a, b);
  detail::check_sizes<I>(a.rows, b.cols, products);

  Buffer<I> starts(left.nnz() + 1, device);
  I* const start = starts.data();
  for_each(backend, starts.size(),
           [=] __device__(std::int64_t k) { start[k] = k < a.nnz ? b.length(a.indices[k]) : 0; });
  exclusive_scan(backend, start, starts.size());

  Buffer<I> rows(products, device);
  Buffer<I> cols(products, device);
  Buffer<T> values(products, device);
  I* const row = rows.data();
  I* const col = cols.data();
  auto* const value = native(backend, values.data());
  const Pattern<I> by_entry{a.nnz, b.cols, static_cast<I>(products), start, nullptr};
  for_each_entry(backend, by_entry, [=] __device__(I k, I p) {
    const I source = b.offsets[a.indices[k]] + (p - start[k]);
    row[p] = segment_of(a.offsets, I{0}, a.rows, k);
    col[p] = b.indices[source];
    value[p] = a.values[k] * b.values[source];
  });
  return compress(backend, CooView<const T, I>(unchecked, a.rows, b.cols, products, row, col,
                                               values.data(), device));
}

#define SPARSA_INSTANTIATE(T, I) \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
