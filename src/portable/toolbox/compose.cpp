#include "portable/toolbox/compose.hpp"

#include "portable/segments.hpp"

namespace sparsa::portable {
namespace {

template <class Backend, Index I>
void add_lengths(Backend backend, Pattern<I> a, I* sums) {
  for_each(backend, a.rows,
           [=] SPARSA_KERNEL(std::int64_t row) { sums[row] += a.length(static_cast<I>(row)); });
}

template <class Backend, Index I>
void write_kron_offsets(Backend backend, Pattern<I> a, Pattern<I> b, I* offsets) {
  const I rows = a.rows * b.rows;
  for_each(backend, rows + std::int64_t{1}, [=] SPARSA_KERNEL(std::int64_t row) {
    const I outer = static_cast<I>(row) / b.rows;
    const I inner = static_cast<I>(row) % b.rows;
    offsets[row] = a.offsets[outer] * b.nnz + (row < rows ? a.length(outer) * b.offsets[inner] : 0);
  });
}

}  // namespace

template <class Backend, Index I>
void copy_shifted(Backend backend, const I* from, std::int64_t count, std::int64_t shift, I* to) {
  for_each(backend, count,
           [=] SPARSA_KERNEL(std::int64_t k) { to[k] = from[k] + static_cast<I>(shift); });
}

template <class Backend, Index I>
void add_offsets(Backend backend, const I* terms, std::int64_t count, I* sums) {
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) { sums[k] += terms[k]; });
}

template <class Backend, Index I>
void write_diagonal(Backend backend, std::int64_t count, std::int64_t offset, I* offsets,
                    I* indices) {
  const std::int64_t first_row = greater(-offset, 0);
  const std::int64_t first_col = greater(offset, 0);
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) {
    offsets[first_row + k] = static_cast<I>(k);
    indices[k] = static_cast<I>(first_col + k);
  });
  // The empty rows are all above the entries, or all below.
  for_each(backend, first_row + first_col + 1, [=] SPARSA_KERNEL(std::int64_t k) {
    offsets[k < first_row ? k : k + count] = static_cast<I>(k < first_row ? 0 : count);
  });
}

template <class Backend, Value T, Index I>
void append_to_rows(Backend backend, CsrView<const T, I> a, std::int64_t first_col, I* next,
                    CsrArrays<T, I>& c) {
  const auto in = native(backend, a);
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  for_each_run(backend, pattern(a), [=] SPARSA_KERNEL(I row, I first, I last) {
    const std::int64_t ahead = next[row] - in.offsets[row];
    const auto shift = static_cast<I>(first_col);
    for (std::int64_t k = first; k < last; ++k) {
      indices[k + ahead] = in.indices[k] + shift;
      values[k + ahead] = in.values[k];
    }
  });
  add_lengths(backend, pattern(a), next);
}

template <class Backend, Value T, Index I>
void write_kron(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, CsrArrays<T, I>& c) {
  write_kron_offsets(backend, pattern(a), pattern(b), c.offsets.data());
  const auto outer = native(backend, a);
  const auto inner = native(backend, b);
  const I* const offsets = c.offsets.data();
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  for_each_run(backend, c.pattern(), [=] SPARSA_KERNEL(I row, I first, I last) {
    const I b_first = inner.offsets[row % inner.rows];
    const I b_length = inner.length(row % inner.rows);
    const I along = first - offsets[row];
    I in_a = outer.offsets[row / inner.rows] + along / b_length;
    I in_b = along % b_length;
    for (I k = first; k < last; ++k) {
      indices[k] = outer.indices[in_a] * inner.cols + inner.indices[b_first + in_b];
      values[k] = outer.values[in_a] * inner.values[b_first + in_b];
      if (++in_b < b_length) continue;
      in_b = 0;
      ++in_a;
    }
  });
}

#define SPARSA_INSTANTIATE(T, I)                                                                 \
  template void append_to_rows(Target, CsrView<const T, I>, std::int64_t, I*, CsrArrays<T, I>&); \
  template void write_kron(Target, CsrView<const T, I>, CsrView<const T, I>, CsrArrays<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_PATTERN(I)                                           \
  template void copy_shifted(Target, const I*, std::int64_t, std::int64_t, I*); \
  template void add_offsets(Target, const I*, std::int64_t, I*);                \
  template void write_diagonal(Target, std::int64_t, std::int64_t, I*, I*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERN)

}  // namespace sparsa::portable
