// One thread's merge of a few sorted rows of B, held in registers.
#pragma once

#include <limits>

#include "core/native.hpp"
#include "gpu/runtime/team.cuh"

namespace sparsa::gpu::product {

template <int Ways, Index I>
class Merge {
 public:
  static constexpr I exhausted = std::numeric_limits<I>::max();

  /// Over the rows of B that `ways` entries of A refer to.
  __device__ Merge(const I* a_indices, int ways, Pattern<I> b) : b_indices_(b.indices) {
#pragma unroll
    for (int w = 0; w < Ways; ++w) {
      const I row = w < ways ? a_indices[w] : 0;
      cursor_[w] = w < ways ? b.offsets[row] : 0;
      end_[w] = w < ways ? b.offsets[row + 1] : 0;
    }
  }

  /// The products that have not been consumed.
  __device__ I products() const {
    I sum = 0;
#pragma unroll
    for (int w = 0; w < Ways; ++w) sum += end_[w] - cursor_[w];
    return sum;
  }

  __device__ void start() {
#pragma unroll
    for (int w = 0; w < Ways; ++w) load_head(w);
  }

  /// The least column left, or `exhausted`.
  __device__ I column() const {
    I least = head_[0];
#pragma unroll
    for (int w = 1; w < Ways; ++w) least = lesser(least, head_[w]);
    return least;
  }

  __device__ bool is_at(int way, I column) const { return head_[way] == column; }
  __device__ I cursor(int way) const { return cursor_[way]; }

  __device__ void consume(I column) {
#pragma unroll
    for (int w = 0; w < Ways; ++w) {
      const bool advances = head_[w] == column;
      cursor_[w] += advances ? 1 : 0;
      head_[w] = advances ? exhausted : head_[w];
      if (advances && cursor_[w] < end_[w]) head_[w] = b_indices_[cursor_[w]];
    }
  }

 private:
  __device__ void load_head(int w) {
    head_[w] = cursor_[w] < end_[w] ? b_indices_[cursor_[w]] : exhausted;
  }

  const I* b_indices_;
  I cursor_[Ways];
  I end_[Ways];
  I head_[Ways];
};

}  // namespace sparsa::gpu::product
