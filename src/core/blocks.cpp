#include "core/blocks.hpp"

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/to_blocks.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/by_rows.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "cpu/convert/blocks.hpp"
#include "cpu/convert/positions.hpp"
#include "gpu/convert/convert.hpp"
#include "portable/block_patterns.hpp"
#include "portable/block_values.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I>
bool has_blocks_of(const SparseOperand<T, I>& a, BlockShape shape) {
  const auto matches = [&](const auto& view) {
    if constexpr (requires { view.block_shape(); }) {
      return view.block_shape().rows == shape.rows && view.block_shape().cols == shape.cols;
    }
    return false;
  };
  return std::visit(matches, a.stored);
}

template <Value T, Index I>
Bsr<T, I> assemble(std::int64_t rows, std::int64_t cols, BlockShape shape,
                   portable::BlockPattern<I> pattern, Buffer<T> values) {
  return {
      unchecked,        rows, cols, shape, std::move(pattern.offsets), std::move(pattern.indices),
      std::move(values)};
}

/// Keeps the blocks, and changes at most their order and layout.
template <Value T, Index I>
Bsr<T, I> copy_blocks(const SparseOperand<T, I>& a, BlockShape shape) {
  const Device device = a.device();
  const ByRows<T, I> rows = by_rows(a, Keep::no);
  const BlockRows<T, I>& blocks = rows.matrix;
  return assemble<T, I>(a.rows(), a.cols(), shape,
                        {{blocks.offsets, std::int64_t{blocks.rows} + 1, device, device},
                         {blocks.indices, blocks.nnz, device, device}},
                        dispatch(device, [&](auto backend) {
                          return portable::copy_blocks(backend, blocks, shape);
                        }));
}

}  // namespace

template <Index I>
void check_blocks(std::int64_t rows, std::int64_t cols, BlockShape shape, std::int64_t blocks) {
  check_sizes<I>(rows, cols, blocks);
  if (shape.rows < 1 || shape.cols < 1 || rows % shape.rows != 0 || cols % shape.cols != 0) {
    throw InvalidArgument(fmt::format("blocks of {} do not divide a {} matrix",
                                      describe_shape(shape.rows, shape.cols),
                                      describe_shape(rows, cols)));
  }
  element_count(blocks, shape.size());
}

template <Value T, Index I>
Csr<T, I> from_blocks(const SparseOperand<T, I>& a) {
  const ByRows<T, I> rows = by_rows(a, Keep::no);
  check_sizes<I>(a.rows(), a.cols(), rows.matrix.nnz * rows.matrix.shape.size());
  return dispatch(a.device(),
                  [&](auto backend) { return portable::expand_blocks(backend, rows.matrix); });
}

template <Value T, Index I>
Bsr<T, I> to_bsr(const SparseOperand<T, I>& a, BlockShape shape) {
  check_blocks<I>(a.rows(), a.cols(), shape, 0);
  if (has_blocks_of(a, shape)) return copy_blocks(a, shape);
  const AsCsr csr(a);
  return dispatch(a.device(), [&](auto backend) {
    auto blocks = find_blocks(backend, pattern(csr.view()), shape);
    Buffer<T> values = portable::fill_blocks(backend, csr.view(), blocks, shape);
    return assemble(a.rows(), a.cols(), shape, std::move(blocks), std::move(values));
  });
}

template <Value T, Index I>
BlockShape suggest_block_shape(const SparseOperand<T, I>& a) {
  constexpr int largest_side = 8;
  const AsCsr csr(a);
  const auto bytes = [](BlockShape shape, std::int64_t blocks) {
    return blocks * static_cast<std::int64_t>(shape.size() * sizeof(T) + sizeof(I));
  };
  BlockShape best;
  std::int64_t fewest_bytes = bytes(best, csr.view().nnz());
  for (int side = 2; side <= largest_side; ++side) {
    if (a.rows() % side != 0 || a.cols() % side != 0) continue;
    const BlockShape shape{side, side};
    const std::int64_t blocks = dispatch(a.device(), [&](auto backend) {
      const std::int64_t at_least = portable::fewest_blocks(backend, pattern(csr.view()), shape);
      if (bytes(shape, at_least) >= fewest_bytes) return at_least;
      return find_blocks(backend, pattern(csr.view()), shape).indices.size();
    });
    if (bytes(shape, blocks) < fewest_bytes) {
      best = shape;
      fewest_bytes = bytes(shape, blocks);
    }
  }
  return best;
}

#define SPARSA_INSTANTIATE_CHECK(I) \
  template void check_blocks<I>(std::int64_t, std::int64_t, BlockShape, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_CHECK)

}  // namespace sparsa::detail

namespace sparsa {

template <Value T, Index I>
Bsr<T, I> to_bsr(const BlockTriplets<T, I>& a) {
  detail::check_blocks<I>(a.rows, a.cols, a.shape, a.count);
  const std::int64_t block_rows = a.rows / a.shape.rows;
  const std::int64_t block_cols = a.cols / a.shape.cols;
  detail::check_coordinates(block_rows, block_cols, a.count, a.block_rows, a.block_cols, a.device);
  detail::check_values(a.values, a.count * a.shape.size(), a.device);

  const auto zeros = Buffer<float>::zeros(a.count, a.device);
  const Csr<float, I> positions =
      to_csr(CooView<const float, I>(unchecked, block_rows, block_cols, a.count, a.block_rows,
                                     a.block_cols, zeros.data(), a.device));
  Buffer<T> values = dispatch(a.device, [&](auto backend) {
    return portable::sum_blocks(
        backend, a,
        group_by_position(backend, pattern(positions.view()), a.block_rows, a.block_cols, a.count));
  });
  return detail::assemble<T, I>(a.rows, a.cols, a.shape,
                                {{positions.offsets(), block_rows + 1, a.device, a.device},
                                 {positions.indices(), positions.nnz(), a.device, a.device}},
                                std::move(values));
}

#define SPARSA_INSTANTIATE(T, I)                                               \
  template Csr<T, I> detail::from_blocks(const SparseOperand<T, I>&);          \
  template Bsr<T, I> detail::to_bsr(const SparseOperand<T, I>&, BlockShape);   \
  template BlockShape detail::suggest_block_shape(const SparseOperand<T, I>&); \
  template Bsr<T, I> to_bsr(const BlockTriplets<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa
