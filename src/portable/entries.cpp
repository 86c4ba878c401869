#include "portable/entries.hpp"

#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Index I>
Buffer<I> row_indices(Backend backend, Pattern<I> a) {
  Buffer<I> rows(a.nnz, backend.device);
  I* const row_of = rows.data();
  for_each_entry(backend, a, [=] SPARSA_KERNEL(I row, I k) { row_of[k] = row; });
  return rows;
}

template <class Backend, ComplexValue T>
void conjugate(Backend backend, T* values, std::int64_t count) {
  auto* const z = native(backend, values);
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) { z[k] = conj(z[k]); });
}

template <class Backend, Index I>
std::int64_t count_products(Backend backend, Pattern<I> a, Pattern<I> b) {
  return reduce(backend, a.nnz, std::int64_t{0}, Plus{},
                [=]
                SPARSA_KERNEL(std::int64_t k) -> std::int64_t { return b.length(a.indices[k]); });
}

template <class Backend, Index I>
std::int64_t sum_of(Backend backend, const Buffer<I>& counts) {
  const I* const count = counts.data();
  return reduce(backend, counts.size(), std::int64_t{0}, Plus{},
                [=] SPARSA_KERNEL(std::int64_t k) -> std::int64_t { return count[k]; });
}

template <class Backend, Index I>
bool equal(Backend backend, std::span<const I> known, const I* other) {
  const I* const expected = known.data();
  const auto differs = [=] SPARSA_KERNEL(std::int64_t k) -> int { return expected[k] != other[k]; };
  return reduce(backend, std::ssize(known), 0, Max{}, differs) == 0;
}

#define SPARSA_INSTANTIATE(I)                                \
  template Buffer<I> row_indices(Target, Pattern<I>);        \
  template std::int64_t sum_of(Target, const Buffer<I>&);    \
  template bool equal(Target, std::span<const I>, const I*); \
  template std::int64_t count_products(Target, Pattern<I>, Pattern<I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

template void conjugate(Target, std::complex<float>*, std::int64_t);
template void conjugate(Target, std::complex<double>*, std::int64_t);

}  // namespace sparsa::portable
