// Triplets to CSR: a stable sort of their positions, compiled once for each index type, and
// then a gather of the values through that order.

#include "gpu/convert/convert.hpp"

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "gpu/convert/sort_positions.hpp"
#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/algorithms.hpp"
#include "portable/grouping.hpp"

namespace sparsa::gpu {
namespace {

using portable::gather;
using portable::offsets_of;

/// The pattern of a set of triplets. Entry e is the sum of the triplets `order[starts[e]]` up to
/// `order[starts[e + 1]]`.
template <Index I>
struct Assembly {
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<I> order;
  Buffer<I> starts;
};

template <Index I>
Assembly<I> assemble(Backend backend, Positions<I> positions, Disorder disorder) {
  const Device device = backend.device;
  const std::int64_t count = positions.count;
  SortedPositions<I> sorted = sort_positions(backend, positions, disorder);

  Buffer<I> entries_before(count + 1, device);
  I* const before = entries_before.data();
  const I* const row = sorted.rows.data();
  const I* const col = sorted.cols.data();
  for_each(backend, count + 1, [=] __device__(std::int64_t k) {
    before[k] = k < count && (k == 0 || row[k] != row[k - 1] || col[k] != col[k - 1]);
  });
  exclusive_scan(backend, before, count + 1);
  const std::int64_t nnz = fetch(before + count, device);

  Assembly<I> result{gather(backend, before, sorted.offsets),
                     {nnz, device},
                     std::move(sorted.order),
                     {nnz + 1, device}};
  I* const indices = result.indices.data();
  I* const starts = result.starts.data();
  for_each(backend, count + 1, [=] __device__(std::int64_t k) {
    if (k < count && before[k] == before[k + 1]) return;
    starts[before[k]] = static_cast<I>(k);
    if (k < count) indices[before[k]] = col[k];
  });
  return result;
}

template <class V, Index I>
__device__ V sum_range(V sum, const V* values, const I* order, std::int64_t first,
                       std::int64_t last) {
#pragma unroll 4
  for (std::int64_t k = first; k < last; ++k) sum += values[order[k]];
  return sum;
}

/// A thread sums each entry's triplets. So that a very long run does not hold up the rest, the
/// tiles that lie wholly within one run are summed beforehand.
template <Value T, Index I>
Buffer<T> sum_duplicates(Backend backend, const T* triplet_values, const Assembly<I>& assembly) {
  constexpr std::int64_t tile = 256;
  using V = Native<Backend, T>;
  const V* const values = native(backend, triplet_values);
  const I* const order = assembly.order.data();
  const I* const starts = assembly.starts.data();
  const std::int64_t nnz = assembly.indices.size();

  Buffer<V> tile_sums(assembly.order.size() / tile, backend.device);
  V* const of_tile = tile_sums.data();
  for_each(backend, tile_sums.size(), [=] __device__(std::int64_t t) {
    const std::int64_t first = t * tile;
    if (starts[segment_of(starts, std::int64_t{0}, nnz, first) + 1] < first + tile) return;
    of_tile[t] = sum_range(values[order[first]], values, order, first + 1, first + tile);
  });

  Buffer<T> result(nnz, backend.device);
  V* const out = native(backend, result.data());
  for_each(backend, nnz, [=] __device__(std::int64_t e) {
    const std::int64_t first = starts[e];
    const std::int64_t last = starts[e + 1];
    std::int64_t k = lesser(round_up(first + 1, tile), last);
    V sum = sum_range(values[order[first]], values, order, first + 1, k);
#pragma unroll 4
    for (; k + tile <= last; k += tile) sum += of_tile[k / tile];
    out[e] = sum_range(sum, values, order, k, last);
  });
  return result;
}

}  // namespace

template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a) {
  const Device device = backend.device;
  const Positions<I> positions{a.rows(), a.cols(), a.nnz(), a.row_indices(), a.col_indices()};
  const Disorder disorder = disorder_of(backend, positions);
  if (disorder == Disorder::none) {
    return {unchecked,
            a.rows(),
            a.cols(),
            offsets_of(backend, a.row_indices(), a.nnz(), a.rows()),
            {a.col_indices(), a.nnz(), device, device},
            {a.values(), a.nnz(), device, device}};
  }
  Assembly<I> assembly = assemble(backend, positions, disorder);
  Buffer<T> values = assembly.indices.size() == a.nnz()
                         ? gather(backend, a.values(), assembly.order)
                         : sum_duplicates(backend, a.values(), assembly);
  return {unchecked,
          a.rows(),
          a.cols(),
          std::move(assembly.offsets),
          std::move(assembly.indices),
          std::move(values)};
}

template <Index I>
portable::ByRow<I> order_by_row(Backend backend, std::int64_t rows, const I* row_of,
                                const I* col_of, std::int64_t count) {
  Buffer<I> order = portable::iota<I>(backend, count);
  Buffer<I> sorted(row_of, count, backend.device, backend.device);
  sort_by_key(backend, sorted, order, rows);
  return {offsets_of(backend, sorted.data(), count, rows), gather(backend, col_of, order),
          std::move(order)};
}

template <Index I>
portable::Groups<I> group_by_position(Backend backend, Pattern<I> positions, const I* row_of,
                                      const I* col_of, std::int64_t count) {
  const Positions<I> triplets{positions.rows, positions.cols, count, row_of, col_of};
  Assembly<I> assembly = assemble(backend, triplets, disorder_of(backend, triplets));
  return {std::move(assembly.starts), std::move(assembly.order)};
}

#define SPARSA_INSTANTIATE_GROUPING(I)                                                    \
  template portable::ByRow<I> order_by_row(Backend, std::int64_t, const I*, const I*,     \
                                           std::int64_t);                                 \
  template portable::Groups<I> group_by_position(Backend, Pattern<I>, const I*, const I*, \
                                                 std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_GROUPING)

#define SPARSA_INSTANTIATE(T, I) template Csr<T, I> compress(Backend, CooView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
