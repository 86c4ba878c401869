// A product with many columns is cut into *slabs* of columns, and each share of A's rows has a
// thread block for each slab.
#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/product.hpp"
#include "gpu/runtime/intrinsics.cuh"

namespace sparsa::gpu {

class Slabs {
 public:
  Slabs() = default;

  /// One slab after another keeps more rows of X in the caches. Side by side they share their reads
  /// of A, and the cache lines of X that they cut through.
  template <class V, Index I>
  Slabs(const Product<V, I>& product, int width, std::int64_t shares, bool much_of_a)
      : count_(ceil_div(product.columns, width)),
        shares_(shares),
        side_by_side_(much_of_a || product.x_row_bytes % cache_line != 0) {}

  std::int64_t thread_blocks() const { return count_ * shares_; }

  __device__ std::uint32_t slab() const {
    return side_by_side_ ? blockIdx.x % period() : blockIdx.x / period();
  }
  __device__ std::uint32_t share() const {
    return side_by_side_ ? blockIdx.x / period() : blockIdx.x % period();
  }

 private:
  static constexpr int cache_line = 128;

  __device__ std::uint32_t period() const {
    return static_cast<std::uint32_t>(side_by_side_ ? count_ : shares_);
  }

  std::int64_t count_;
  std::int64_t shares_;
  bool side_by_side_;
};

}  // namespace sparsa::gpu
