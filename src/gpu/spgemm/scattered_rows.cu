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

/// One block's sums for one piece. The launch's staging area follows `staging_at`.
template <class V, Index I>
class PieceSums {
 public:
  __device__ PieceSums(const Filling<V, I>& job, const Piece<I>& piece, std::uint32_t staging_at)
      : b_values_(job.b.values),
        a_values_(job.a.values + piece.a_first),
        first_weight_(a_values_[lesser<std::uint32_t>(Block::rank(), piece.a_entries - 1)]),
        entries_(piece.entries),
        weights_(reinterpret_cast<V*>(dynamic_shared_memory() + staging_at)),
        products_(job.a, job.b, piece, reinterpret_cast<std::byte*>(weights_ + Block::size())) {
#pragma unroll 2
    for (std::uint32_t j = Block::rank(); j < entries_; j += Block::size()) sums()[j] = V{};
  }

  __device__ RowProducts<I>& products() { return products_; }

  /// Adds all products, and stores the sums. `find_places(items, earlier, places)` says where a
  /// chunk's items go, given the number of products in earlier batches.
  template <class FindPlaces>
  __device__ void compute(V* values, FindPlaces find_places) {
    std::uint32_t earlier = 0;
    products_.for_each_batch([&](BlockExpansion<I>& expansion, std::uint32_t e) {
      if (expansion.has_own_segment()) {
        weights_[expansion.own_segment()] =
            static_cast<int>(e) < Block::size() ? first_weight_ : a_values_[e];
      }
      Block::sync();
      int segment = 0;
      expansion.template for_each_chunk<items_per_thread>(
          [&]<int Count>(const Item<I>(&items)[Count], const auto* windows) {
            V terms[Count];
#pragma unroll
            for (int i = 0; i < Count; ++i) terms[i] = b_values_[items[i].position];
            std::uint32_t places[Count];
            find_places(items, earlier, places);
#pragma unroll
            for (int i = 0; i < Count; ++i) {
              const int last = windows[(i + 1) * FullTeam::count_in_block() - 1].last_segment();
              add_in_turn(sums() + places[i], weights_[items[i].segment] * terms[i],
                          items[i].exists ? items[i].segment : -1, segment, last);
            }
          });
      earlier += expansion.size();
      Block::sync();
    });
#pragma unroll 2
    for (std::uint32_t j = Block::rank(); j < entries_; j += Block::size())
      store_result(values + j, sums()[j]);
  }

 private:
  static constexpr int items_per_thread = sizeof(V) > 8 ? 4 : 8;

  __device__ static V* sums() { return reinterpret_cast<V*>(dynamic_shared_memory()); }

  /// The segments from `segment` to `last` take turns, and each thread adds in its `own`.
  __device__ static void add_in_turn(V* sum, V term, int own, int& segment, int last) {
    if (own == segment) *sum += term;
#pragma unroll 1
    while (segment < last) {
      Block::sync();
      if (own == ++segment) *sum += term;
    }
  }

  const V* b_values_;
  const V* a_values_;
  V first_weight_;  // Loaded early, so that it is there when it is needed.
  std::uint32_t entries_;
  V* weights_;
  RowProducts<I> products_;
};

template <int Count, Index I>
__device__ void rank_items(const Trie& trie, const RowProducts<I>& products,
                           const Item<I> (&items)[Count], std::uint32_t (&places)[Count]) {
  std::uint32_t keys[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) keys[i] = products.key(items[i].position);
  trie.rank(keys, places);
}

template <class V, Index I>
__global__ void __launch_bounds__(most_piece_threads, 2)
    fill_kernel(Filling<V, I> job, Tasks<I> tasks, const Piece<I>* pieces) {
  const Piece<I> piece = pieces[tasks[blockIdx.x]];
  const I target = job.offsets[piece.row] + static_cast<I>(piece.first_entry);
  const PieceLayout layout(piece, sizeof(V));
  Trie trie(dynamic_shared_memory() + layout.trie_at, layout.trie_words);
  PieceSums<V, I> sums(job, piece, tasks.shared_bytes);
  trie.build(layout.last_key, layout.top, [&](auto visit) { sums.products().for_each_key(visit); });
  sums.compute(job.values + target, [&](const auto& items, std::uint32_t, auto& places) {
    rank_items(trie, sums.products(), items, places);
  });
  if (job.has_pattern) return;

  Block::sync();
  auto* const room = reinterpret_cast<std::uint32_t*>(dynamic_shared_memory());
  const std::uint32_t* const keys = trie.list_keys(room, room + piece.entries);
#pragma unroll 2
  for (std::uint32_t j = Block::rank(); j < piece.entries; j += Block::size()) {
    store_result(job.indices + target + j,
                 static_cast<I>(word_start(piece.first_column) + keys[j]));
  }
}

/// Writes down the place of each product, in the order of the entries of A and B.
template <Index I>
__global__ void __launch_bounds__(most_piece_threads)
    keep_kernel(Pattern<I> a, Pattern<I> b, int value_bytes, Tasks<I> tasks, const Piece<I>* pieces,
                PiecePlaces kept, Counter* room) {
  const Piece<I> piece = pieces[tasks[blockIdx.x]];
  const PieceLayout layout(piece, value_bytes);
  Trie trie(dynamic_shared_memory() + layout.trie_at, layout.trie_words);
  RowProducts<I> products(a, b, piece, dynamic_shared_memory() + tasks.shared_bytes);
  Counter count = 0;
  products.for_each_batch(
      [&](BlockExpansion<I>& expansion, std::uint32_t) { count += expansion.size(); });
  if (Block::rank() == 0) kept.starts[tasks[blockIdx.x]] = atomicAdd(room, count);
  trie.build(layout.last_key, layout.top, [&](auto visit) { products.for_each_key(visit); });

  std::uint16_t* next = kept.places + kept.starts[tasks[blockIdx.x]];
  products.for_each_batch([&](BlockExpansion<I>& expansion, std::uint32_t) {
    expansion.template for_each_chunk<4>([&]<int Count>(const Item<I>(&items)[Count], const auto*) {
      std::uint32_t places[Count];
      rank_items(trie, products, items, places);
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (items[i].exists) next[items[i].place] = static_cast<std::uint16_t>(places[i]);
      }
    });
    next += expansion.size();
  });
}

/// With the places kept, no trie is needed and no column of B is read.
template <class V, Index I>
__global__ void __launch_bounds__(most_piece_threads, 2)
    refill_kernel(Filling<V, I> job, Tasks<I> tasks, const Piece<I>* pieces, PiecePlaces kept) {
  const Piece<I> piece = pieces[tasks[blockIdx.x]];
  const std::uint16_t* const known = kept.places + kept.starts[tasks[blockIdx.x]];
  V* const values = job.values + job.offsets[piece.row] + piece.first_entry;
  PieceSums<V, I>(job, piece, tasks.shared_bytes)
      .compute(values, [&]<int Count>(const Item<I>(&items)[Count], std::uint32_t earlier,
                                      std::uint32_t(&places)[Count]) {
#pragma unroll
        for (int i = 0; i < Count; ++i) places[i] = known[earlier + items[i].place];
      });
}

/// Rounds the tasks' shared memory up, and puts the staging area after it.
template <Index I>
LaunchShape shape_for(Tasks<I>& tasks, int value_bytes) {
  const int threads = piece_threads(tasks.shared_bytes);
  static_assert(piece_staging_bytes(0, sizeof(I)) == BlockExpansion<I>::bytes_per_thread);
  tasks.shared_bytes = round_up(tasks.shared_bytes, 16);
  return {tasks.count, threads,
          tasks.shared_bytes +
              static_cast<std::size_t>(threads) * piece_staging_bytes(value_bytes, sizeof(I))};
}

}  // namespace

template <class V, Index I>
void fill_pieces(Backend backend, const Filling<V, I>& job, Tasks<I> tasks, const Piece<I>* pieces,
                 PiecePlaces kept) {
  if (kept.places == nullptr) {
    const LaunchShape shape = shape_for(tasks, sizeof(V));
    return launch(backend, fill_kernel<V, I>, shape, job, tasks, pieces);
  }
  tasks.shared_bytes = lesser<std::uint32_t>(
      tasks.shared_bytes, piece_entries(backend, job.b.cols, sizeof(V)) * sizeof(V));
  const LaunchShape shape = shape_for(tasks, sizeof(V));
  launch(backend, refill_kernel<V, I>, shape, job, tasks, pieces, kept);
}

template <Index I>
void keep_places(Backend backend, Pattern<I> a, Pattern<I> b, int value_bytes, Tasks<I> tasks,
                 const Piece<I>* pieces, PiecePlaces kept, Counter* room) {
  const LaunchShape shape = shape_for(tasks, value_bytes);
  launch(backend, keep_kernel<I>, shape, a, b, value_bytes, tasks, pieces, kept, room);
}

#define SPARSA_INSTANTIATE_KEEP(I)                                                           \
  template void keep_places(Backend, Pattern<I>, Pattern<I>, int, Tasks<I>, const Piece<I>*, \
                            PiecePlaces, Counter*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_KEEP)

#define SPARSA_INSTANTIATE_FILL(T, I)                                                   \
  template void fill_pieces(Backend, const FillingOf<T, I>&, Tasks<I>, const Piece<I>*, \
                            PiecePlaces);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_FILL)

}  // namespace sparsa::gpu::product
