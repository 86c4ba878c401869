// A row of blocks is the union of its rows. Each is drafted where its entries would lie, and the
// drafts are then closed up.

#include "cpu/convert/blocks.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/row_parts.hpp"
#include "cpu/tasks.hpp"

namespace sparsa::cpu {
namespace {

/// Writes the block columns that `columns` fall into, each once, and returns their end.
template <Index I>
I* write_block_columns(std::span<const I> columns, I width, I* out) {
  I before = -1;
  for (const I column : columns) {
    const I block = column / width;
    *out = block;
    out += block != before ? 1 : 0;
    before = block;
  }
  return out;
}

/// Returns how many blocks the rows from `top` on have.
template <Index I>
I draft_block_row(Pattern<I> a, BlockShape shape, I top, I* draft, std::vector<I>& scratch) {
  const auto columns = [&](I row) {
    return std::span(a.indices + a.offsets[row], a.indices + a.offsets[row + 1]);
  };
  I* end = write_block_columns<I>(columns(top), shape.cols, draft);
  for (I row = top + 1; row < top + shape.rows; ++row) {
    if (std::ranges::equal(columns(row), columns(row - 1))) continue;
    const I* const both_end = write_block_columns<I>(columns(row), shape.cols, end);
    scratch.assign(static_cast<const I*>(draft), both_end);
    const auto middle = scratch.begin() + (end - draft);
    end = std::set_union(scratch.begin(), middle, middle, scratch.end(), draft);
  }
  return static_cast<I>(end - draft);
}

}  // namespace

template <Index I>
portable::BlockPattern<I> find_blocks(Backend backend, Pattern<I> a, BlockShape shape) {
  const I block_rows = a.rows / shape.rows;
  Buffer<I> offsets(std::int64_t{block_rows} + 1, backend.device);
  Buffer<I> drafts(a.nnz, backend.device);
  I* const offset = offsets.data();
  const auto draft_of = [&](I row) { return drafts.data() + a.offsets[row * shape.rows]; };
  const int parts = part_count(a);
  const auto first_of = [&](std::int64_t part) { return first_row(a, part, parts) / shape.rows; };

  for_each_task(parts, parts, [&](std::int64_t part) {
    std::vector<I> scratch;
    for (I row = first_of(part), last = first_of(part + 1); row < last; ++row) {
      offset[row] = draft_block_row<I>(a, shape, row * shape.rows, draft_of(row), scratch);
    }
  });
  offset[block_rows] = 0;
  exclusive_scan(backend, offset, offsets.size());

  Buffer<I> indices(offset[block_rows], backend.device);
  for_each_task(parts, parts, [&](std::int64_t part) {
    for (I row = first_of(part), last = first_of(part + 1); row < last; ++row) {
      std::copy_n(draft_of(row), offset[row + 1] - offset[row], indices.data() + offset[row]);
    }
  });
  return {std::move(offsets), std::move(indices)};
}

#define SPARSA_INSTANTIATE(I) \
  template portable::BlockPattern<I> find_blocks(Backend, Pattern<I>, BlockShape);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
