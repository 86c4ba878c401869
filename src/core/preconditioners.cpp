#include <sparsa/preconditioners.hpp>

#include <algorithm>

#include <fmt/core.h>

#include <sparsa/error.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "portable/block_inverses.hpp"

namespace sparsa::detail {
namespace {

void check_blocks(std::int64_t rows, std::int64_t cols, int block_size) {
  if (rows != cols) {
    throw InvalidArgument(fmt::format("a Jacobi preconditioner needs a square matrix, not a {} one",
                                      describe_shape(rows, cols)));
  }
  if (block_size < 1 || block_size > largest_jacobi_block) {
    throw InvalidArgument(
        fmt::format("a Jacobi block has 1 to {} rows, not {}", largest_jacobi_block, block_size));
  }
}

[[noreturn]] void refuse_block(std::int64_t first, std::int64_t size) {
  const std::string block = size == 1
                                ? fmt::format("entry of row {}", first)
                                : fmt::format("block of rows {} to {}", first, first + size - 1);
  throw InvalidArgument(
      fmt::format("the diagonal {} (counted from 0) has no finite inverse", block));
}

}  // namespace

template <Value T, Index I>
Csr<T, I> block_jacobi(const SparseOperand<T, I>& a, int block_size) {
  const std::int64_t rows = a.rows();
  const Device device = a.device();
  check_blocks(rows, a.cols(), block_size);
  if (rows == 0) return {0, 0, device};
  const std::int64_t rest = rows % block_size;
  const std::int64_t nnz = (rows - rest) * block_size + rest * rest;
  check_sizes<I>(rows, rows, nnz);

  const AsCsr<T, I> by_rows(a);
  Buffer<I> offsets(rows + 1, device);
  Buffer<I> indices(nnz, device);
  Buffer<T> values(nnz, device);
  const std::int64_t failed = dispatch(device, [&](auto backend) {
    return portable::invert_blocks(backend, by_rows.view(), block_size, offsets.data(),
                                   indices.data(), values.data());
  });
  if (failed < rows) refuse_block(failed, std::min<std::int64_t>(rows - failed, block_size));
  return {unchecked, rows, rows, std::move(offsets), std::move(indices), std::move(values)};
}

#define SPARSA_INSTANTIATE(T, I) template Csr<T, I> block_jacobi(const SparseOperand<T, I>&, int);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
