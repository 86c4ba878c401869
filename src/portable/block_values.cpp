#include "portable/block_values.hpp"

#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Value T, Index I>
Buffer<T> fill_blocks(Backend backend, CsrView<const T, I> a, const BlockPattern<I>& blocks,
                      BlockShape shape) {
  const std::int64_t count = detail::element_count(blocks.indices.size(), shape.size());
  auto values =
      count == a.nnz() ? Buffer<T>(count, backend.device) : Buffer<T>::zeros(count, backend.device);
  auto* const out = native(backend, values.data());
  const auto in = native(backend, a);
  const I* const offsets = blocks.offsets.data();
  const I* const indices = blocks.indices.data();
  for_each_entry(backend, pattern(a), [=] SPARSA_KERNEL(I row, I k) {
    const I col = in.indices[k];
    const I first = offsets[row / shape.rows];
    // In a row of full blocks this is the one; in any other, that lies further on.
    I block = first + (k - in.offsets[row]) / shape.cols;
    if (indices[block] != col / shape.cols) {
      block = lower_bound(indices, block, offsets[row / shape.rows + 1], col / shape.cols);
    }
    out[block * shape.size() + shape.position(row % shape.rows, col % shape.cols)] = in.values[k];
  });
  return values;
}

template <class Backend, Value T, Index I>
Buffer<T> copy_blocks(Backend backend, const BlockRows<T, I>& a, BlockShape shape) {
  Buffer<T> values(a.nnz * shape.size(), backend.device);
  auto* const out = native(backend, values.data());
  const auto in = native(backend, a);
  for_each(backend, values.size(), [=] SPARSA_KERNEL(std::int64_t e) {
    const std::int64_t k = e / shape.size();
    const std::int64_t i = e % shape.size() / shape.cols;
    const std::int64_t j = e % shape.size() % shape.cols;
    out[k * shape.size() + shape.position(i, j)] =
        in.meaning(in.block(static_cast<I>(k))[in.shape.position(i, j)]);
  });
  return values;
}

template <class Backend, Value T, Index I>
Buffer<T> sum_blocks(Backend backend, const BlockTriplets<T, I>& a, Pattern<I> positions) {
  const Groups<I> groups =
      group_by_position(backend, positions, a.block_rows, a.block_cols, a.count);
  const I* const starts = groups.offsets.data();
  const I* const order = groups.order.data();
  const std::int64_t size = a.shape.size();
  Buffer<T> values(positions.nnz * size, backend.device);
  auto* const out = native(backend, values.data());
  const auto* const in = native(backend, a.values);
  for_each(backend, values.size(), [=] SPARSA_KERNEL(std::int64_t e) {
    const auto* const entry = in + e % size;
    const I last = starts[e / size + 1];
    I k = starts[e / size];
    auto sum = entry[order[k] * size];
    while (++k < last) sum += entry[order[k] * size];
    out[e] = sum;
  });
  return values;
}

template <class Backend, Value T, Index I>
Csr<T, I> expand_blocks(Backend backend, const BlockRows<T, I>& a) {
  const BlockShape shape = a.shape;
  Buffer<I> offsets = scalar_offsets<Backend, I>(backend, a, shape);
  Buffer<I> indices(a.nnz * shape.size(), backend.device);
  Buffer<T> values(indices.size(), backend.device);
  const Pattern<I> scalars{a.rows * shape.rows, a.cols * shape.cols, static_cast<I>(indices.size()),
                           offsets.data(), nullptr};
  I* const col_of = indices.data();
  auto* const out = native(backend, values.data());
  const auto in = native(backend, a);
  for_each_entry(backend, scalars, [=] SPARSA_KERNEL(I row, I k) {
    const I along = k - scalars.offsets[row];
    const I block = in.offsets[row / shape.rows] + along / shape.cols;
    col_of[k] = in.indices[block] * shape.cols + along % shape.cols;
    out[k] = in.meaning(in.block(block)[shape.position(row % shape.rows, along % shape.cols)]);
  });
  return {unchecked,          scalars.rows,       scalars.cols,
          std::move(offsets), std::move(indices), std::move(values)};
}

#define SPARSA_INSTANTIATE(T, I)                                                                   \
  template Buffer<T> fill_blocks(Target, CsrView<const T, I>, const BlockPattern<I>&, BlockShape); \
  template Buffer<T> copy_blocks(Target, const BlockRows<T, I>&, BlockShape);                      \
  template Buffer<T> sum_blocks(Target, const BlockTriplets<T, I>&, Pattern<I>);                   \
  template Csr<T, I> expand_blocks(Target, const BlockRows<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
