// The last resort, for rows of any size: write every product to global memory as a triplet and sort
// them. It takes the few rows so long that the whole GPU should share them, and long rows whose
// columns need more than 32 bits.
#pragma once

#include <cstdint>
#include <vector>

#include <sparsa/compressed.hpp>

#include "gpu/spgemm/jobs.hpp"

namespace sparsa::gpu::product {

template <Value T, Index I>
class SpilledRows {
 public:
  SpilledRows() = default;

  /// Computes those rows of A * B, in batches that take about as much memory as A and B.
  SpilledRows(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
              const std::vector<I>& rows);

  void write_lengths(Backend backend, I* lengths) const;
  void fill(Backend backend, const FillingOf<T, I>& job) const;

 private:
  struct Batch {
    const I* rows;
    Csr<T, I> product;
  };

  Buffer<I> rows_;
  std::vector<Batch> batches_;
};

}  // namespace sparsa::gpu::product
