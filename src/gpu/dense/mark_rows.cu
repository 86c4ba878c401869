// A team reads 32 neighbouring elements of a row, and its ballot is their word of marks. It loads
// for several words before it votes on any, so that the loads overlap. Chosen for row-major
// matrices, where a thread for each word would not read neighbouring memory.

#include "gpu/dense/mark_rows.hpp"

#include "core/instantiate.hpp"
#include "gpu/primitives/for_each.cuh"

namespace sparsa::gpu {
namespace {

using WordTeam = Team<NonzeroMarks::bits>;
constexpr int words_per_team = 8;

template <class V>
__global__ void __launch_bounds__(loop_threads)
    mark_rows_kernel(Strided<const V> a, NonzeroMarks marks) {
  const std::int64_t first = index_in_grid<WordTeam>() * words_per_team;
  const std::int64_t across = marks.words_in_row();
  std::int64_t row = first / across;
  std::int64_t left = first % across * NonzeroMarks::bits;

  V values[words_per_team];
#pragma unroll
  for (V& value : values) {
    const std::int64_t col = left + WordTeam::rank();
    value = row < marks.rows && col < marks.cols ? a(row, col) : V{};
    left += NonzeroMarks::bits;
    if (left >= marks.cols) {
      left = 0;
      ++row;
    }
  }

  NonzeroMarks::Word own = 0;
#pragma unroll
  for (int w = 0; w < words_per_team; ++w) {
    const NonzeroMarks::Word word = WordTeam::ballot(values[w] != V{});
    if (WordTeam::rank() == w) own = word;
  }
  const std::int64_t w = first + WordTeam::rank();
  if (WordTeam::rank() < words_per_team && w < marks.word_count()) marks.words[w] = own;
}

}  // namespace

template <Value T>
void mark_rows(Backend backend, DenseView<const T> a, NonzeroMarks marks) {
  constexpr int words_per_block = loop_threads / NonzeroMarks::bits * words_per_team;
  launch(backend, mark_rows_kernel<Native<Backend, T>>,
         {ceil_div(marks.word_count(), words_per_block), loop_threads}, strided(backend, a), marks);
}

#define SPARSA_INSTANTIATE(T) template void mark_rows(Backend, DenseView<const T>, NonzeroMarks);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
