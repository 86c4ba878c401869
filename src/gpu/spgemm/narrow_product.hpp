// Products of long rows of A and a B with few columns, such as the Gram matrix of tall data. Rows
// are too few to fill the GPU, so blocks take equal shares of A's entries and sum into dense rows.
#pragma once

#include <cstdint>

#include <sparsa/compressed.hpp>

#include "core/arena.hpp"
#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

/// Where the dense rows are. Block k's part of row r is dense row k + r.
template <class V>
struct DenseParts {
  std::int64_t entries_per_block;
  V* sums;
  bool* present;
};

template <Value T, Index I>
class NarrowProduct {
 public:
  static bool suits(Pattern<I> a, Pattern<I> b) {
    if (b.cols > 1024) return false;
    // The other kernels are quicker for each product, which tells only if there are many.
    const std::int64_t products = std::int64_t{a.nnz} * ceil_div(b.nnz, b.rows);
    const bool is_small = a.rows <= 1024 && products <= (1 << 23);
    return a.nnz / a.rows >= (is_small ? 256 : 2048);
  }

  /// Computes the product, and sets `lengths` unless they are null.
  NarrowProduct(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, Lengths<I> lengths);

  /// Waits for the device.
  std::int64_t entries() const;
  void fill(Backend backend, const FillingOf<T, I>& job) const;

 private:
  Device device_;
  DenseParts<Native<Backend, T>> parts_{};
  Counter* entries_ = nullptr;
  Arena storage_;
};

}  // namespace sparsa::gpu::product
