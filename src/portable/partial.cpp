#include "portable/partial.hpp"

#include "core/partial.hpp"
#include "portable/segments.hpp"

namespace sparsa::portable {
namespace {

template <class Backend, Index I>
void subtract_offsets(Backend backend, Pattern<I> slab, std::int64_t entries_before,
                      const I* left_out, I* offsets) {
  for_each(backend, slab.rows + std::int64_t{1}, [=] SPARSA_KERNEL(std::int64_t row) {
    offsets[row] = static_cast<I>(entries_before + slab.offsets[row] - left_out[row]);
  });
}

}  // namespace

template <class Backend, Index I>
Buffer<std::int64_t> row_products(Backend backend, Pattern<I> a, Pattern<I> b) {
  Buffer<std::int64_t> products(a.rows, backend.device);
  std::int64_t* const out = products.data();
  reduce_rows(
      backend, a, std::int64_t{0}, Plus{},
      [=] SPARSA_KERNEL(std::int64_t k) -> std::int64_t { return b.length(a.indices[k]); },
      [=] SPARSA_KERNEL(std::int64_t row, std::int64_t count) { out[row] = count; });
  return products;
}

template <class Backend, Value T, Index I>
std::optional<Csr<T, I>> drop_vacancies(Backend backend, Pattern<I> a, const T* sums) {
  const auto* const sum = native(backend, sums);
  const auto stays = [=] SPARSA_KERNEL(std::int64_t k) -> int { return !is_vacant(sum[k]); };
  const auto outputs = count_outputs(backend, a, stays);
  if (outputs.total == a.nnz) return {};
  CsrArrays<T, I> c(a.rows, a.cols, outputs.total, backend.device);
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  fill_outputs(backend, a, outputs, stays, c.offsets.data(),
               [=] SPARSA_KERNEL(std::int64_t k, I at) {
                 indices[at] = a.indices[k];
                 values[at] = sum[k];
               });
  return c.finish();
}

template <class Backend, Value T, Index I>
void copy_all_but(Backend backend, CsrView<const T, I> slab, I first_row,
                  std::int64_t entries_before, Pattern<I> left_out, CsrArrays<T, I>& c) {
  const I* const out_offsets = left_out.offsets + first_row;
  subtract_offsets(backend, pattern(slab), entries_before, out_offsets,
                   c.offsets.data() + first_row);
  const auto in = native(backend, slab);
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  for_each_run(backend, pattern(slab), [=] SPARSA_KERNEL(I row, I first, I last) {
    const I end = out_offsets[row + 1];
    I gone = lower_bound(left_out.indices, out_offsets[row], end, in.indices[first]);
    for (I k = first; k < last; ++k) {
      if (gone < end && left_out.indices[gone] == in.indices[k]) {
        ++gone;
      } else {
        indices[entries_before + k - gone] = in.indices[k];
        values[entries_before + k - gone] = in.values[k];
      }
    }
  });
}

#define SPARSA_INSTANTIATE(T, I)                                                       \
  template std::optional<Csr<T, I>> drop_vacancies(Target, Pattern<I>, const T*);      \
  template void copy_all_but(Target, CsrView<const T, I>, I, std::int64_t, Pattern<I>, \
                             CsrArrays<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_PATTERN(I) \
  template Buffer<std::int64_t> row_products(Target, Pattern<I>, Pattern<I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERN)

}  // namespace sparsa::portable
