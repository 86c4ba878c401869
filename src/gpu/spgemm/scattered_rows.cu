// Pieces of long, scattered rows: a block builds the trie of the piece's columns, which gives each
// product its place, and sums in shared memory. Products are loaded evenly whatever the lengths of
// B's rows, and then added one row of B at a time, so that the order is fixed without atomics.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/piece_layout.cuh"
#include "gpu/spgemm/row_products.cuh"

namespace sparsa::gpu::product {
namespace {

template <class V, Index I>
__global__ void __launch_bounds__(most_piece_threads, 2)
    fill_kernel(Filling<V, I> job, Tasks<I> tasks, const Piece<I>* pieces) {
  constexpr int items_per_thread = sizeof(V) > 8 ? 4 : 8;
  const Piece<I> piece = pieces[tasks[blockIdx.x]];
  const I target = job.offsets[piece.row] + static_cast<I>(piece.first_entry);
  V* const values = job.values + target;
  I* const indices = job.indices + target;
  const std::uint32_t origin = word_start(piece.first_column);

  const V* const a_values = job.a.values + piece.a_first;
  // Loaded now, so that it is there when it is needed.
  const V first_weight = a_values[lesser<std::uint32_t>(Block::rank(), piece.a_entries - 1)];

  const PieceLayout layout(piece, sizeof(V));
  auto* const sums = reinterpret_cast<V*>(dynamic_shared_memory());
  Trie trie(dynamic_shared_memory() + layout.trie_at, layout.trie_words);
  auto* const weights = reinterpret_cast<V*>(dynamic_shared_memory() + tasks.shared_bytes);
  RowProducts<I> products(job.a.indices + piece.a_first, piece.a_entries, job.b, piece.first_column,
                          piece.last_column, piece.whole_row,
                          reinterpret_cast<std::byte*>(weights + Block::size()));

#pragma unroll 2
  for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size()) sums[j] = V{};
  trie.build(layout.last_key, layout.top, [&](auto visit) {
    if (!job.has_pattern) return products.for_each_key(visit);
    for (std::uint32_t chunk = 0; chunk < piece.entries;
         chunk += items_per_thread * Block::size()) {
      std::uint32_t keys[items_per_thread];
      bool exists[items_per_thread];
#pragma unroll
      for (int i = 0; i < items_per_thread; ++i) {
        const std::uint32_t j = chunk + i * Block::size() + Block::rank();
        keys[i] = static_cast<std::uint32_t>(indices[lesser(j, piece.entries - 1)]) - origin;
        exists[i] = j < piece.entries;
      }
      visit(keys, exists);
    }
  });

  products.for_each_batch([&](BlockExpansion<I>& expansion, std::uint32_t e) {
    if (expansion.has_own_segment())
      weights[expansion.own_segment()] =
          static_cast<int>(e) < Block::size() ? first_weight : a_values[e];
    Block::sync();
    int segment = 0;
    expansion.template for_each_chunk<items_per_thread>(
        [&]<int Count>(const Item<I>(&items)[Count], const auto* windows) {
          std::uint32_t keys[Count];
          V terms[Count];
#pragma unroll
          for (int i = 0; i < Count; ++i) {
            keys[i] = products.key(items[i].position);
            terms[i] = weights[items[i].segment] * job.b.values[items[i].position];
          }
          std::uint32_t places[Count];
          trie.rank(keys, places);
#pragma unroll
          for (int i = 0; i < Count; ++i) {
            const int own = items[i].exists ? items[i].segment : -1;
            const int last = windows[(i + 1) * FullTeam::count_in_block() - 1].last_segment();
            V* const sum = sums + places[i];
            if (own == segment) *sum += terms[i];
#pragma unroll 1
            while (segment < last) {
              Block::sync();
              if (own == ++segment) *sum += terms[i];
            }
          }
        });
    Block::sync();
  });

#pragma unroll 2
  for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size())
    store_result(values + j, sums[j]);
  if (job.has_pattern) return;
  Block::sync();
  auto* const room = reinterpret_cast<std::uint32_t*>(dynamic_shared_memory());
  const std::uint32_t* const keys = trie.list_keys(room, room + piece.entries);
#pragma unroll 2
  for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size()) {
    store_result(indices + j, static_cast<I>(origin + keys[j]));
  }
}

}  // namespace

template <class V, Index I>
void fill_pieces(Backend backend, const Filling<V, I>& job, Tasks<I> tasks,
                 const Piece<I>* pieces) {
  static_assert(piece_staging_bytes(0, sizeof(I)) == BlockExpansion<I>::bytes_per_thread);
  const int threads = piece_threads(tasks.shared_bytes);
  tasks.shared_bytes = round_up(tasks.shared_bytes, 16);
  const std::size_t staging_bytes =
      static_cast<std::size_t>(threads) * piece_staging_bytes(sizeof(V), sizeof(I));
  launch(backend, fill_kernel<V, I>, {tasks.count, threads, tasks.shared_bytes + staging_bytes},
         job, tasks, pieces);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void fill_pieces(Backend, const FillingOf<T, I>&, Tasks<I>, const Piece<I>*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
