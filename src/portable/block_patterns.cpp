#include "portable/block_patterns.hpp"

#include <type_traits>

#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Index I>
std::int64_t fewest_blocks(Backend backend, Pattern<I> a, BlockShape shape) {
  // An entry that is a block's width past the one before it, or that steps back, is in a block that
  // its row has not met yet.
  using Gap = std::make_unsigned_t<I>;
  const I* const col = a.indices;
  const auto width = static_cast<Gap>(shape.cols);
  const I meetings = reduce(backend, greater<I>(a.nnz - 1, 0), I{0}, Plus{},
                            [=] SPARSA_KERNEL(std::int64_t k) -> I {
                              return static_cast<Gap>(col[k + 1] - col[k]) >= width;
                            });
  return meetings / shape.rows;
}

template <class Backend, Index I>
Buffer<I> scalar_offsets(Backend backend, Pattern<I> blocks, BlockShape shape) {
  Buffer<I> offsets(std::int64_t{blocks.rows} * shape.rows + 1, backend.device);
  I* const out = offsets.data();
  for_each(backend, offsets.size(), [=] SPARSA_KERNEL(std::int64_t row) {
    const I block_row = static_cast<I>(row) / shape.rows;
    const I above = static_cast<I>(row) % shape.rows;
    out[row] = (blocks.offsets[block_row] * shape.rows +
                (above > 0 ? blocks.length(block_row) * above : 0)) *
               shape.cols;
  });
  return offsets;
}

#define SPARSA_INSTANTIATE(I)                                          \
  template std::int64_t fewest_blocks(Target, Pattern<I>, BlockShape); \
  template Buffer<I> scalar_offsets(Target, Pattern<I>, BlockShape);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
