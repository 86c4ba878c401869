// Threads take runs of block rows with equal shares of the entries. A row that is longer than a
// thread's share is left for afterwards, when each thread sums a part of it.

#include "cpu/multiply/multiply.hpp"

#include <array>
#include <atomic>
#include <memory_resource>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/multiply/kernels.hpp"
#include "cpu/multiply/sharing.hpp"

namespace sparsa::cpu {
namespace {

using std::int64_t;

template <class V, Index I>
RowsKernel<V, I> kernel_for(const Product<V, I>& product, int threads) {
  const BlockRows<V, I>& a = product.a;
  if (product.columns == 1 && product.x.row_stride == 1) {
    if (a.shape.size() == 1 && a.order == nullptr) return vector_kernel<V, I>(a.rows / threads);
    if constexpr (RealValue<V>) {
      if (const auto kernel = square_kernel<V, I>(a.shape)) return kernel;
    }
  }
  return tile_kernel<V, I>();
}

/// A row that is longer than a piece is as good as always the last of one.
template <Index I>
bool ends_in_a_long_row(const Pattern<I>& a, std::pair<I, I> rows, int threads) {
  return rows.first < rows.second && a.length(rows.second - 1) > longest_whole_row(a, threads);
}

template <class V, Index I>
void split_long_rows(const Product<V, I>& product, RowsKernel<V, I> kernel, Sharing sharing) {
  const BlockRows<V, I>& a = product.a;
  const int threads = sharing.threads();
  // A product with a vector takes no memory, so that it cannot fail in a solver or on one MPI rank.
  alignas(64) std::array<std::byte, 32 << 10> on_stack;
  std::pmr::monotonic_buffer_resource memory(on_stack.data(), on_stack.size());
  std::pmr::vector<I> long_rows(&memory);
  for (int piece = 0; piece < sharing.pieces(); ++piece) {
    const auto rows = rows_of_piece<I>(a, piece, sharing.pieces());
    if (ends_in_a_long_row<I>(a, rows, threads)) long_rows.push_back(rows.second - 1);
  }

  const int64_t per_row = a.shape.rows * product.columns;
  const int64_t per_thread = round_up<int64_t>(std::ssize(long_rows) * per_row, 64 / sizeof(V));
  auto* const sums = static_cast<V*>(memory.allocate(threads * per_thread * sizeof(V), 64));
  for_each_part(threads, threads, [&](int part, int64_t, int64_t) {
    Product<V, I> partial = product;
    partial.y = {sums + part * per_thread, product.columns, 1};
    partial.alpha = V(1);
    partial.beta = V(0);
    partial.a.rows = 1;
    for (const I row : long_rows) {
      const int64_t length = a.length(row);
      const std::array offsets{static_cast<I>(a.offsets[row] + length * part / threads),
                               static_cast<I>(a.offsets[row] + length * (part + 1) / threads)};
      partial.a.offsets = offsets.data();
      kernel(partial, 0, 1);
      partial.y.data += per_row;
    }
  });

  for (int64_t k = 0; k < std::ssize(long_rows) * per_row; ++k) {
    V sum = sums[k];
    for (int part = 1; part < threads; ++part) sum += sums[part * per_thread + k];
    const int64_t top = int64_t{long_rows[k / per_row]} * a.shape.rows;
    product.store(top + k % per_row / product.columns, k % product.columns, sum);
  }
}

}  // namespace

template <class V, Index I>
void multiply(Backend, const Product<V, I>& product, const detail::PatternAnalysis*) {
  const BlockRows<V, I>& a = product.a;
  const Sharing sharing(product, a.nnz * (a.shape.size() * sizeof(V) + sizeof(I)));
  const auto kernel = kernel_for(product, sharing.threads());
  if (sharing.pieces() == 1) return kernel(product, 0, a.rows);

  alignas(64) std::atomic<bool> has_long_rows = false;
  sharing.for_each_piece([product, kernel, sharing, &has_long_rows](int64_t piece) {
    auto rows = rows_of_piece<I>(product.a, piece, sharing.pieces());
    if (ends_in_a_long_row<I>(product.a, rows, sharing.threads())) {
      has_long_rows.store(true, std::memory_order_relaxed);
      --rows.second;
    }
    if (rows.first < rows.second) kernel(product, rows.first, rows.second);
  });
  if (has_long_rows) split_long_rows(product, kernel, sharing);
}

#define SPARSA_INSTANTIATE(T, I)                                         \
  template void multiply(Backend, const Product<Native<Backend, T>, I>&, \
                         const detail::PatternAnalysis*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
