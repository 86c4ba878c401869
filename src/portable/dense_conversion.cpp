// Dense to sparse reads the dense matrix once, to mark its nonzeros. Counting and placing them then
// needs only the marks, which are 32 to 128 times smaller.

#include "portable/dense_conversion.hpp"

#include <bit>
#include <limits>

#include "core/fetch.hpp"
#include "portable/factor.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Value T, Index I>
void add_entries(Backend backend, T factor, const BlockRows<T, I>& a, DenseView<T> target) {
  const auto from = native(backend, a);
  const auto to = strided(backend, target);
  const Factor<Native<Backend, T>> by{native(backend, factor)};
  for_each_entry(backend, Pattern<I>(a), [=] SPARSA_KERNEL(I block_row, I k) {
    const BlockShape shape = from.shape;
    const std::int64_t top = std::int64_t{block_row} * shape.rows;
    const std::int64_t left = std::int64_t{from.indices[k]} * shape.cols;
    const auto* const block = from.block(k);
    for (int i = 0; i < shape.rows; ++i) {
      for (int j = 0; j < shape.cols; ++j) {
        to(top + i, left + j) += by * from.meaning(block[shape.position(i, j)]);
      }
    }
  });
}

template <class Backend, Value T, Index I>
T element(Backend backend, const BlockRows<T, I>& a, std::int64_t row, std::int64_t col) {
  using V = Native<Backend, T>;
  const auto from = native(backend, a);
  const I first = fetch(a.offsets + row / a.shape.rows, backend.device);
  const I last = fetch(a.offsets + row / a.shape.rows + 1, backend.device);
  const std::int64_t block_col = col / a.shape.cols;
  const std::int64_t position = a.shape.position(row % a.shape.rows, col % a.shape.cols);
  return reduce(backend, last - first, V{}, Plus{}, [=] SPARSA_KERNEL(std::int64_t step) {
    const I k = first + static_cast<I>(step);
    return from.indices[k] == block_col ? from.meaning(from.block(k)[position]) : V{};
  });
}

template <class Backend, Value T>
void mark_nonzeros(Backend backend, DenseView<const T> a, NonzeroMarks marks) {
  using V = Native<Backend, T>;
  const auto elements = strided(backend, a);
  const std::int64_t across = marks.words_in_row();
  const bool by_rows = a.layout() == Layout::row_major;
  // Neighbouring steps read neighbouring memory.
  for_each(backend, marks.word_count(), [=] SPARSA_KERNEL(std::int64_t step) {
    const std::int64_t row = by_rows ? step / across : step % marks.rows;
    const std::int64_t w = by_rows ? step % across : step / marks.rows;
    const std::int64_t left = w * NonzeroMarks::bits;
    const int width = static_cast<int>(lesser(marks.cols - left, NonzeroMarks::bits));
    NonzeroMarks::Word word = 0;
    for (int b = 0; b < width; ++b) {
      word |= static_cast<NonzeroMarks::Word>(elements(row, left + b) != V{}) << b;
    }
    marks.words[row * across + w] = word;
  });
}

template <class Backend>
std::int64_t count_marks(Backend backend, NonzeroMarks marks) {
  return reduce(
      backend, marks.word_count(), std::int64_t{0}, Plus{},
      [=] SPARSA_KERNEL(std::int64_t w) -> std::int64_t { return count_ones(marks.words[w]); });
}

/// The number of marks before each word.
template <Index I, class Backend>
Buffer<I> place_marks(Backend backend, NonzeroMarks marks) {
  const std::int64_t words = marks.word_count();
  if (marks.rows * marks.cols > std::numeric_limits<I>::max())
    detail::check_sizes<I>(marks.rows, marks.cols, count_marks(backend, marks));
  Buffer<I> result(words + 1, backend.device);
  I* const before = result.data();
  for_each(backend, words + 1, [=] SPARSA_KERNEL(std::int64_t w) {
    before[w] = w < words ? count_ones(marks.words[w]) : 0;
  });
  exclusive_scan(backend, before, words + 1);
  return result;
}

template <Index I, class Backend, Value T>
Csr<T, I> gather_marked(Backend backend, DenseView<const T> a, NonzeroMarks marks) {
  const std::int64_t words = marks.word_count();
  const Buffer<I> before_word = place_marks<I>(backend, marks);
  Buffer<I> offsets(a.rows() + 1, backend.device);
  const std::int64_t nnz = fetch(before_word.data() + words, backend.device);
  Buffer<I> indices(nnz, backend.device);
  Buffer<T> values(nnz, backend.device);

  const auto elements = strided(backend, a);
  const std::int64_t across = marks.words_in_row();
  const I* const first_of = before_word.data();
  I* const offset = offsets.data();
  I* const index = indices.data();
  auto* const value = native(backend, values.data());
  // Where words have many marks, each byte of one is a step of its own.
  const int part_bits = nnz > 4 * words ? std::countr_zero(sizeof(NonzeroMarks::Word)) : 0;
  for_each(backend, greater(words << part_bits, marks.rows + 1),
           [=] SPARSA_KERNEL(std::int64_t step) {
             if (step <= marks.rows) offset[step] = first_of[step * across];
             const std::int64_t w = step >> part_bits;
             const NonzeroMarks::Word whole = w < words ? marks.words[w] : 0;
             if (whole == 0) return;
             constexpr auto all = ~NonzeroMarks::Word{0};
             const int span = NonzeroMarks::bits >> part_bits;
             const auto from = static_cast<int>(step - (w << part_bits)) * span;
             NonzeroMarks::Word word = whole & (all >> (NonzeroMarks::bits - span) << from);
             const std::int64_t row = w / across;
             const std::int64_t left = w % across * NonzeroMarks::bits;
             for (I k = first_of[w] + count_ones(whole & ~(all << from)); word != 0;
                  word &= word - 1, ++k) {
               const std::int64_t col = left + count_ones(~word & (word - 1));
               index[k] = static_cast<I>(col);
               value[k] = elements(row, col);
             }
           });
  return {unchecked, a.rows(), a.cols(), std::move(offsets), std::move(indices), std::move(values)};
}

#define SPARSA_INSTANTIATE(T, I)                                                  \
  template void add_entries(Target, T, const BlockRows<T, I>&, DenseView<T>);     \
  template T element(Target, const BlockRows<T, I>&, std::int64_t, std::int64_t); \
  template Csr<T, I> gather_marked<I>(Target, DenseView<const T>, NonzeroMarks);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_MARKING(T) \
  template void mark_nonzeros(Target, DenseView<const T>, NonzeroMarks);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_MARKING)

}  // namespace sparsa::portable
