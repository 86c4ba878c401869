#include "portable/csr_order.hpp"

#include "core/scaling.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Value T, Index I>
void gather_values(Backend backend, ValueOrder<I> from, const T* stored, bool conjugated, T factor,
                   T* values) {
  const auto* const in = native(backend, stored);
  auto* const out = native(backend, values);
  const auto scale = native(backend, factor);
  for_each(backend, from.entries, [=] SPARSA_KERNEL(std::int64_t e) {
    std::int64_t k = from.starts != nullptr ? from.starts[e] : e;
    auto sum = in[from.order != nullptr ? from.order[k] : k];
    if (from.starts != nullptr) {
      while (++k < from.starts[e + 1]) sum += in[from.order[k]];
    }
    out[e] = times(scale, conjugated ? conj(sum) : sum);
  });
}

template <class Backend, Index I>
Buffer<I> order_in_blocks(Backend backend, Pattern<I> scalars, Pattern<I> blocks,
                          const I* block_order, BlockShape shape) {
  Buffer<I> order(scalars.nnz, backend.device);
  I* const out = order.data();
  for_each_entry(backend, scalars, [=] SPARSA_KERNEL(I row, I k) {
    const I along = k - scalars.offsets[row];
    const I block = blocks.offsets[row / shape.rows] + along / shape.cols;
    out[k] = static_cast<I>((block_order != nullptr ? block_order[block] : block) * shape.size() +
                            shape.position(row % shape.rows, along % shape.cols));
  });
  return order;
}

#define SPARSA_INSTANTIATE(T, I) \
  template void gather_values(Target, ValueOrder<I>, const T*, bool, T, T*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_ORDER(I) \
  template Buffer<I> order_in_blocks(Target, Pattern<I>, Pattern<I>, const I*, BlockShape);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_ORDER)

}  // namespace sparsa::portable
