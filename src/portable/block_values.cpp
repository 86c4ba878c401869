#include "portable/block_values.hpp"

#include "portable/segments.hpp"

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
  for_each_run(backend, pattern(a), [=] SPARSA_KERNEL(I row, I first, I last) {
    const I block_row = row / shape.rows;
    const I block_col = in.indices[first] / shape.cols;
    // In a row of full blocks this is the one; in any other, that lies further on.
    I block = offsets[block_row] + (first - in.offsets[row]) / shape.cols;
    if (indices[block] != block_col) {
      block = lower_bound(indices, block, offsets[block_row + 1], block_col);
    }
    auto* const line = out + shape.position(row % shape.rows, 0);
    for (I k = first; k < last; ++k) {
      const I col = in.indices[k];
      while (col - indices[block] * shape.cols >= shape.cols) ++block;
      line[block * shape.size() + shape.position(0, col - indices[block] * shape.cols)] =
          in.values[k];
    }
  });
  return values;
}

template <class Backend, Value T, Index I>
Buffer<T> copy_blocks(Backend backend, const BlockRows<T, I>& a, BlockShape shape) {
  Buffer<T> values(a.nnz * shape.size(), backend.device);
  auto* const out = native(backend, values.data());
  const auto in = native(backend, a);
  const std::int64_t size = shape.size();
  const bool is_turned = a.shape.layout != shape.layout;
  const std::int64_t length = shape.layout == Layout::row_major ? shape.cols : shape.rows;
  const std::int64_t lines = size / length;
  for_each_strip(backend, {a.nnz, size}, [=] SPARSA_KERNEL(Strip strip) {
    const auto* const from = in.block(static_cast<I>(strip.line));
    auto* const to = out + strip.line * size;
    strip.each([&](int, std::int64_t p) {
      to[p] = in.meaning(from[is_turned ? p % length * lines + p / length : p]);
    });
  });
  return values;
}

template <class Backend, Value T, Index I>
Buffer<T> sum_blocks(Backend backend, const BlockTriplets<T, I>& a, const Groups<I>& groups) {
  const I* const starts = groups.offsets.data();
  const I* const order = groups.order.data();
  const Lines blocks{groups.offsets.size() - 1, a.shape.size()};
  Buffer<T> values(blocks.count * blocks.length, backend.device);
  auto* const out = native(backend, values.data());
  const auto* const in = native(backend, a.values);
  for_each_strip(backend, blocks, [=] SPARSA_KERNEL(Strip strip) {
    const I first = starts[strip.line];
    const I last = starts[strip.line + 1];
    strip.each([&](int, std::int64_t p) {
      auto sum = in[order[first] * blocks.length + p];
      for (I k = first + 1; k < last; ++k) sum += in[order[k] * blocks.length + p];
      out[strip.line * blocks.length + p] = sum;
    });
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
  for_each_run(backend, scalars, [=] SPARSA_KERNEL(I row, I first, I last) {
    const I along = first - scalars.offsets[row];
    const int width = shape.cols;
    const I i = row % shape.rows;
    I block = in.offsets[row / shape.rows] + along / width;
    for (I k = first, j = along % width; k < last; ++block, j = 0) {
      const I left = in.indices[block] * width;
      const auto* const from = in.block(block);
      for (; j < width && k < last; ++j, ++k) {
        col_of[k] = left + j;
        out[k] = in.meaning(from[shape.position(i, j)]);
      }
    }
  });
  return {unchecked,          scalars.rows,       scalars.cols,
          std::move(offsets), std::move(indices), std::move(values)};
}

#define SPARSA_INSTANTIATE(T, I)                                                                   \
  template Buffer<T> fill_blocks(Target, CsrView<const T, I>, const BlockPattern<I>&, BlockShape); \
  template Buffer<T> copy_blocks(Target, const BlockRows<T, I>&, BlockShape);                      \
  template Buffer<T> sum_blocks(Target, const BlockTriplets<T, I>&, const Groups<I>&);             \
  template Csr<T, I> expand_blocks(Target, const BlockRows<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
