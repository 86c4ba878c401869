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

/// The largest top of a trie with several levels.
constexpr std::uint32_t top_words = 2048;

template <Index I>
struct ScatteredCounting : Counting<I> {
  Tasks<I> rows;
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
  // Two levels cover that many columns cheaply, wherever the row's are.
  if (b.cols <= (1 << 21)) return {0, static_cast<std::uint32_t>(b.cols - 1)};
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
  range = Block::reduce(range, join);
  return {word_start(range.first), range.last};
}

template <Index I>
__device__ void emit(const ScatteredCounting<I>& job, Piece<I> piece, std::uint32_t row_words) {
  piece.words = static_cast<std::uint16_t>(lesser(row_words, piece.entries));
  // A piece with much work in little memory claims more, so as to get more threads.
  const std::uint32_t work = lesser(greater(piece.a_entries, job.products[piece.row] / 32), 256);
  const std::uint32_t bytes = greater(PieceLayout(piece, job.value_bytes).bytes, work * 128);
  const Route chosen = route::trie + size_class(bytes);
  const Counter place = atomicAdd(&job.counters->tally.pieces, Counter{1});
  job.pieces[place] = piece;
  job.piece_routes[place] = chosen;
  atomicAdd(&job.counters->tally.tasks[chosen], Counter{1});
  atomicMax(&job.counters->tally.shared_bytes[chosen], bytes);
}

template <Index I>
__global__ void __launch_bounds__(1024) count_kernel(ScatteredCounting<I> job) {
  const I row = job.rows[blockIdx.x];
  const I a_first = job.a.offsets[row];
  const auto a_entries = static_cast<std::uint32_t>(job.a.offsets[row + 1] - a_first);
  std::byte* const staging = dynamic_shared_memory() + job.trie_words * Trie::bytes_per_word;
  Trie trie(dynamic_shared_memory(), job.trie_words);
  const ColumnRange range = find_column_range(job.a, job.b, row);
  const std::uint64_t sure_width = std::uint64_t{job.trie_words} * word_columns;

  // Only the first thread's copy of `open` is kept up.
  Piece<I> open{row, a_first, a_entries, 0, job.piece_entries, range.first, range.last, 0, false};
  std::uint32_t length = 0;
  std::uint32_t words = 0;
  std::uint64_t width = std::uint64_t{range.last} - range.first + 1;
  for (std::uint64_t start = range.first; start <= range.last;) {
    const auto first = static_cast<std::uint32_t>(start);
    const auto last =
        static_cast<std::uint32_t>(lesser<std::uint64_t>(start + width - 1, range.last));
    RowProducts<I> products(job.a.indices + a_first, a_entries, job.b, first, last,
                            first == range.first && last == range.last, staging);
    const int top = last - first < sure_width ? word_bits : top_shift(last - first, top_words);
    if (!trie.build(last - first, top, [&](auto visit) { products.for_each_key(visit); })) {
      width = greater(round_up(width / 4, word_columns), sure_width);
      continue;
    }
    words += trie.leaves();
    while (Block::rank() == 0 && length + trie.size() - open.first_entry > job.piece_entries) {
      const std::uint32_t next_entry = open.first_entry + job.piece_entries;
      const std::uint32_t next_column = first + trie.key_of_rank(next_entry - length);
      open.last_column = next_column - 1;
      emit(job, open, words);
      open.first_entry = next_entry;
      open.first_column = next_column;
    }
    Block::sync();
    length += trie.size();
    start += width;
    if (trie.size() < job.trie_words / 16) width *= 4;
  }
  if (Block::rank() == 0) {
    open.entries = length - open.first_entry;
    open.last_column = range.last;
    open.whole_row = open.first_entry == 0;
    emit(job, open, words);
    job.lengths[row] = static_cast<I>(length);
    atomicAdd(&job.counters->tally.piece_products, Counter{job.products[row]});
  }
}

}  // namespace

std::uint32_t piece_entries(Backend backend, std::int64_t cols, int value_bytes) {
  const int levels =
      top_shift(static_cast<std::uint32_t>(lesser(cols - 1, UINT32_MAX)), most_top_words(1)) /
      word_bits;
  const auto most_bytes = [&](std::uint32_t entries) {
    return entries * piece_entry_bytes(value_bytes) +
           (most_top_words(entries) + (levels - 1) * entries) * Trie::bytes_per_word;
  };
  const std::size_t room =
      properties(backend.device.id()).shared_bytes_per_block - 1024 -
      most_piece_threads * piece_staging_bytes(value_bytes, sizeof(std::int64_t));
  std::uint32_t entries = 4096;
  while (most_bytes(entries) > room) entries /= 2;
  return entries;
}

template <Index I>
void count_scattered_rows(Backend backend, const Counting<I>& job, Tasks<I> rows, int work,
                          Piece<I>* pieces, Route* piece_routes) {
  const Properties& gpu = properties(backend.device.id());
  // A few heavy rows get a multiprocessor each, which saves them from going window by window.
  const bool is_alone = work + 1 == work_class_count && rows.count <= 2 * gpu.multiprocessors;
  const int threads = is_alone ? 1024 : lesser(64 << work, 256);
  const std::uint32_t staging_bytes = threads * BlockExpansion<I>::bytes_per_thread;
  const std::uint32_t most =
      (gpu.shared_bytes_per_block - 1024 - staging_bytes) / Trie::bytes_per_word;

  // A plain bitmap of all the columns where that is no larger than a usual row's trie.
  const auto last_key = static_cast<std::uint32_t>(job.b.cols - 1);
  const int top = top_shift(last_key, top_words);
  const std::uint32_t bitmap = level_words(last_key, word_bits);
  const std::uint32_t usual =
      level_words(last_key, top) + (top / word_bits - 1) * most_products(work);
  const std::uint32_t wanted =
      is_alone || bitmap <= lesser(usual, 8192) ? bitmap : lesser(usual, 6144);
  const std::uint32_t trie_words = lesser(wanted, most);
  launch(backend, count_kernel<I>,
         {rows.count, threads, trie_words * Trie::bytes_per_word + staging_bytes},
         {job, rows, pieces, piece_routes, trie_words});
}

#define SPARSA_INSTANTIATE(I) \
  template void count_scattered_rows(Backend, const Counting<I>&, Tasks<I>, int, Piece<I>*, Route*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu::product
