// Counts rows whose columns are too scattered for the table of words, as in power-law graphs. A
// block builds a trie of the row, in several windows of columns if it has to, and cuts the row into
// pieces that fit in shared memory. The pieces of one row are later filled by different blocks.

#include "core/instantiate.hpp"
#include "gpu/runtime/launch.cuh"
#include "gpu/spgemm/kernels.hpp"
#include "gpu/spgemm/piece_layout.cuh"
#include "gpu/spgemm/row_products.cuh"

namespace sparsa::gpu::product {
namespace {

template <Index I>
struct ScatteredCounting : Counting<I> {
  const I* rows;  ///< The heavy ones from the front, the light ones from the back.
  std::int64_t room;
  Piece<I>* pieces;
  Route* piece_routes;
  std::uint32_t trie_words;
};

struct ColumnRange {
  std::uint32_t first;
  std::uint32_t last;
};

template <Index I>
__device__ ColumnRange find_column_range(Pattern<I> a, Pattern<I> b, I row) {
  ColumnRange range{UINT32_MAX, 0};
  const auto join = [](ColumnRange x, ColumnRange y) {
    return ColumnRange{lesser(x.first, y.first), greater(x.last, y.last)};
  };
  for (std::int64_t k = std::int64_t{a.offsets[row]} + Block::rank(); k < a.offsets[row + 1];
       k += Block::size()) {
    const I first = b.offsets[a.indices[k]];
    const I last = b.offsets[a.indices[k] + 1];
    if (first == last) continue;
    range = join(range, {static_cast<std::uint32_t>(b.indices[first]),
                         static_cast<std::uint32_t>(b.indices[last - 1])});
  }
  return Block::reduce(range, join);
}

template <Index I>
__device__ void emit(const ScatteredCounting<I>& job, Piece<I> piece) {
  const std::uint32_t bytes =
      PieceLayout(piece.entries, piece.last_column - piece.first_column, job.value_bytes)
          .staging_at;
  const Route chosen = route::trie + size_class(bytes);
  const Counter place = atomicAdd(&job.tally->pieces, Counter{1});
  job.pieces[place] = piece;
  job.piece_routes[place] = chosen;
  atomicAdd(&job.tally->tasks[chosen], Counter{1});
  atomicMax(&job.tally->shared_bytes[chosen], bytes);
}

template <Index I>
__device__ void count_row(const ScatteredCounting<I>& job, I row) {
  std::byte* const staging = dynamic_shared_memory() + job.trie_words * Trie::bytes_per_word;
  Trie trie(dynamic_shared_memory(), job.trie_words);
  const ColumnRange range = find_column_range(job.a, job.b, row);
  // Clearing and numbering a word costs a fraction of what a product does.
  const std::uint32_t top_words =
      lesser(4 * lesser(job.products[row], job.trie_words) + 128, job.trie_words);
  const std::uint64_t sure_width = std::uint64_t{job.trie_words} * word_columns;

  // Only the first thread's copy of `open` is kept up.
  Piece<I> open{row, 0, job.piece_entries, range.first, range.last, false};
  std::uint32_t length = 0;
  std::uint64_t width = std::uint64_t{range.last} - range.first + 1;
  for (std::uint64_t start = range.first; start <= range.last;) {
    const auto first = static_cast<std::uint32_t>(start);
    const auto last =
        static_cast<std::uint32_t>(lesser<std::uint64_t>(start + width - 1, range.last));
    RowProducts<I> products(job.a, job.b, row, first, last,
                            first == range.first && last == range.last, staging);
    const int top = top_shift(last - first, top_words);
    if (!trie.build(last - first, top, [&](auto visit) { products.for_each_key(visit); })) {
      width = greater(width / 4, sure_width);
      continue;
    }
    while (Block::rank() == 0 && length + trie.size() - open.first_entry > job.piece_entries) {
      const std::uint32_t next_entry = open.first_entry + job.piece_entries;
      const std::uint32_t next_column = first + trie.key_of_rank(next_entry - length);
      open.last_column = next_column - 1;
      emit(job, open);
      open.first_entry = next_entry;
      open.first_column = next_column;
    }
    Block::sync();
    length += trie.size();
    start += width;
    if (trie.size() < job.trie_words / 16) width *= 4;
  }
  if (Block::rank() == 0) {
    emit(job, {row, open.first_entry, length - open.first_entry, open.first_column, range.last,
               open.first_entry == 0});
    job.lengths[row] = static_cast<I>(length);
  }
}

template <Index I>
__global__ void __launch_bounds__(512, 2) count_kernel(ScatteredCounting<I> job) {
  __shared__ Counter ticket;
  const Counter heavy = job.tally->heavy_scattered_rows;
  const Counter count = heavy + job.tally->light_scattered_rows;
  for (Counter task = blockIdx.x; task < count; task = ticket) {
    count_row(job, job.rows[task < heavy ? task : job.room - 1 - (task - heavy)]);
    if (Block::rank() == 0)
      ticket = gridDim.x + atomicAdd(&job.tally->scattered_rows_taken, Counter{1});
    Block::sync();
  }
}

}  // namespace

std::uint32_t piece_entries(Backend backend, std::int64_t cols, int value_bytes) {
  const auto last_key = static_cast<std::uint32_t>(lesser(cols - 1, UINT32_MAX));
  const std::uint32_t room =
      properties(backend.device.id()).shared_bytes_per_block - 1024 -
      piece_staging_bytes(piece_threads(UINT32_MAX), value_bytes, sizeof(std::int64_t));
  // A narrower piece can have a larger top level, and a shorter one a level more.
  const auto fits = [&](std::uint32_t entries) {
    const std::uint32_t slack = (2 * entries + entries / 2 + 128) * Trie::bytes_per_word;
    return PieceLayout(entries, last_key, value_bytes).staging_at + slack <= room;
  };
  std::uint32_t entries = 4096;
  while (!fits(entries)) entries /= 2;
  return entries;
}

template <Index I>
void count_scattered_rows(Backend backend, const Counting<I>& job, const I* scattered,
                          std::int64_t room, Piece<I>* pieces, Route* piece_routes) {
  const int threads = 256;
  const Properties& gpu = properties(backend.device.id());
  const std::uint32_t staging_bytes = expansion_bytes(threads, sizeof(I));
  // A plain bitmap of all the columns if that is small, and otherwise room for a usual row's trie.
  const auto bitmap_words =
      static_cast<std::uint32_t>(round_up(ceil_div<std::int64_t>(job.b.cols, word_columns), 4));
  const std::uint32_t most_words =
      (gpu.shared_bytes_per_block - 1024 - staging_bytes) / Trie::bytes_per_word / 4 * 4;
  const std::uint32_t trie_words =
      lesser<std::uint32_t>(bitmap_words <= 8192 ? bitmap_words : 6144, most_words);
  launch(backend, count_kernel<I>,
         {lesser<std::int64_t>(room, 2048 / threads * gpu.multiprocessors), threads,
          trie_words * Trie::bytes_per_word + staging_bytes},
         {job, scattered, room, pieces, piece_routes, trie_words});
}

#define SPARSA_INSTANTIATE(I)                                                             \
  template void count_scattered_rows(Backend, const Counting<I>&, const I*, std::int64_t, \
                                     Piece<I>*, Route*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
