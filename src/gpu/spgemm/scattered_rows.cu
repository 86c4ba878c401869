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

template <class V>
struct Term {
  int segment;
  std::uint32_t key;
  std::uint32_t place;
  V value;
};

/// Adds the terms of one segment, whose places all differ.
template <class V, int Count>
__device__ void add_segment(const Term<V> (&terms)[Count], int segment, V* sums,
                            std::uint32_t* keys) {
  if (segment < terms[0].segment || segment > terms[Count - 1].segment) return;
  V sum[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (terms[i].segment == segment) sum[i] = sums[terms[i].place];
  }
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (terms[i].segment != segment) continue;
    sums[terms[i].place] = sum[i] + terms[i].value;
    keys[terms[i].place] = terms[i].key;
  }
}

template <class V, Index I>
__global__ void __launch_bounds__(512)
    fill_kernel(Filling<V, I> job, Tasks<I> tasks, const Piece<I>* pieces) {
  constexpr int count = RowProducts<I>::items_per_thread;
  const Piece<I> piece = pieces[tasks[blockIdx.x]];
  const std::uint32_t last_key = piece.last_column - piece.first_column;
  const I target = job.offsets[piece.row] + static_cast<I>(piece.first_entry);

  const PieceLayout layout(piece.entries, last_key, sizeof(V));
  std::byte* const shared = dynamic_shared_memory();
  auto* const sums = reinterpret_cast<V*>(shared);
  auto* const keys = reinterpret_cast<std::uint32_t*>(shared + layout.columns_at);
  auto* const weights = reinterpret_cast<V*>(shared + layout.staging_at);
  Trie trie(shared + layout.trie_at, layout.trie_words);
  RowProducts<I> products(job.a, job.b, piece.row, piece.first_column, piece.last_column,
                          piece.whole_row, reinterpret_cast<std::byte*>(weights + Block::size()));

  for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size()) sums[j] = V{};
  trie.build(last_key, layout.top, [&](auto visit) {
    if (!job.has_pattern) return products.for_each_key(visit);
    for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size()) {
      visit(static_cast<std::uint32_t>(job.indices[target + j]) - piece.first_column);
    }
  });

  products.for_each_batch([&](const Expansion<Block, I>& expansion, int own_segment, I k) {
    if (own_segment != expansion.no_segment) weights[own_segment] = job.a.values[k];
    Block::sync();
    int segment = 0;
    expansion.template for_each_chunk<count>([&](const auto& items, std::uint32_t end) {
      Term<V> terms[count];
#pragma unroll
      for (int i = 0; i < count; ++i) {
        terms[i].segment = items[i].segment;
        if (!items[i]) continue;
        terms[i].key = products.key(items[i].position);
        terms[i].value = job.b.values[items[i].position];
      }
#pragma unroll
      for (int i = 0; i < count; ++i) {
        if (!items[i]) continue;
        terms[i].place = trie.rank(terms[i].key);
        terms[i].value = weights[terms[i].segment] * terms[i].value;
      }
      for (add_segment(terms, segment, sums, keys); expansion.start(segment + 1) < end;) {
        Block::sync();
        add_segment(terms, ++segment, sums, keys);
      }
      return true;
    });
    Block::sync();
  });

  for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size()) {
    job.values[target + j] = sums[j];
    if (!job.has_pattern) job.indices[target + j] = static_cast<I>(piece.first_column + keys[j]);
  }
}

}  // namespace

template <class V, Index I>
void fill_pieces(Backend backend, const Filling<V, I>& job, Tasks<I> tasks,
                 const Piece<I>* pieces) {
  const int threads = piece_threads(tasks.shared_bytes) / 1;
  launch(backend, fill_kernel<V, I>,
         {tasks.count, threads,
          tasks.shared_bytes + piece_staging_bytes(threads, sizeof(V), sizeof(I))},
         job, tasks, pieces);
}

#define SPARSA_INSTANTIATE(T, I) \
  template void fill_pieces(Backend, const FillingOf<T, I>&, Tasks<I>, const Piece<I>*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
