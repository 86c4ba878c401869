#include "portable/parts.hpp"

#include "portable/target.hpp"

namespace sparsa::portable {
namespace {

/// The positions of those entries of a row that lie in the window. Few rows need the searches.
template <Index I>
SPARSA_HOST_DEVICE part_steps::Window positions_inside(part_steps::Window window, const I* indices,
                                                       I first, I last) {
  if (first < last && indices[first] < window.first) {
    first = lower_bound(indices, first, last, window.first);
  }
  if (first < last && indices[last - 1] >= window.last) {
    last = lower_bound(indices, first, last, window.last);
  }
  return {first, last};
}

/// Calls `body(row, column)` for each element of a matrix. A vector needs no division.
template <class Backend, class Body>
void for_each_element(Backend backend, std::int64_t rows, std::int64_t cols, Body body) {
  if (cols == 1) return for_each(backend, rows, [=] SPARSA_KERNEL(std::int64_t i) { body(i, 0); });
  for_each(backend, rows * cols, [=] SPARSA_KERNEL(std::int64_t k) { body(k / cols, k % cols); });
}

template <class V, Index I>
struct GatherRow {
  Strided<const V> from;
  const I* rows;
  Strided<V> to;

  SPARSA_HOST_DEVICE void operator()(std::int64_t k, std::int64_t j) const {
    to(k, j) = from(rows[k], j);
  }
};

template <class V, Index I>
struct AddRow : GatherRow<V, I> {
  SPARSA_HOST_DEVICE void operator()(std::int64_t k, std::int64_t j) const {
    this->to(this->rows[k], j) += this->from(k, j);
  }
};

}  // namespace

template <class Backend, Index I>
part_steps::Entries<I> entries_outside(Backend backend, part_steps::Window window,
                                       std::int64_t rows, const I* offsets, const I* indices) {
  const Device device = backend.device;
  auto counts = Buffer<I>::zeros(rows + 1, device);
  I* const starts = counts.data();
  for_each(backend, rows, [=] SPARSA_KERNEL(std::int64_t row) {
    const part_steps::Window inside =
        positions_inside(window, indices, offsets[row], offsets[row + 1]);
    starts[row] = offsets[row + 1] - offsets[row] - static_cast<I>(inside.size());
  });
  exclusive_scan(backend, starts, rows + 1);
  I count = 0;
  sparsa::copy(starts + rows, device, &count, Device::cpu(), 1);

  part_steps::Entries<I> outside{{count, device}, {count, device}, {count, device}};
  I* const row_of = outside.rows.data();
  I* const col_of = outside.cols.data();
  I* const position_of = outside.positions.data();
  const Pattern<I> found{static_cast<I>(rows), 0, count, starts, nullptr};
  for_each_entry(backend, found, [=] SPARSA_KERNEL(I row, I k) {
    // They are the first few entries of their row and the last few.
    const I from_front = offsets[row] + (k - starts[row]);
    const I from_back = offsets[row + 1] - (starts[row + 1] - k);
    const I position = indices[from_front] < window.first ? from_front : from_back;
    row_of[k] = row;
    col_of[k] = indices[position];
    position_of[k] = position;
  });
  return outside;
}

template <class Backend, Index I>
void renumber(Backend backend, const I* from, std::int64_t count, part_steps::Window window,
              std::int64_t shift, const I* others, I* to) {
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) {
    const I i = from[k];
    to[k] = window.contains(i) ? static_cast<I>(i + shift) : others[window.among_others(i)];
  });
}

template <class Backend, Index I>
void gather_indices(Backend backend, const I* from, const Buffer<I>& positions, I* to) {
  const I* const position = positions.data();
  for_each(backend, positions.size(),
           [=] SPARSA_KERNEL(std::int64_t k) { to[k] = from[position[k]]; });
}

template <class Backend, Value T, Index I>
void gather_rows(Backend backend, DenseView<const T> from, const I* rows, DenseView<T> to) {
  const GatherRow<Native<Backend, T>, I> body{strided(backend, from), rows, strided(backend, to)};
  for_each_element(backend, to.rows(), to.cols(), body);
}

template <class Backend, Value T, Index I>
void add_to_rows(Backend backend, DenseView<const T> from, const I* rows, DenseView<T> to) {
  const AddRow<Native<Backend, T>, I> body{{strided(backend, from), rows, strided(backend, to)}};
  for_each_element(backend, from.rows(), from.cols(), body);
}

#define SPARSA_INSTANTIATE_PATTERNS(I)                                                      \
  template part_steps::Entries<I> entries_outside(Target, part_steps::Window, std::int64_t, \
                                                  const I*, const I*);                      \
  template void renumber(Target, const I*, std::int64_t, part_steps::Window, std::int64_t,  \
                         const I*, I*);                                                     \
  template void gather_indices(Target, const I*, const Buffer<I>&, I*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERNS)

#define SPARSA_INSTANTIATE(T, I)                                                 \
  template void gather_rows(Target, DenseView<const T>, const I*, DenseView<T>); \
  template void add_to_rows(Target, DenseView<const T>, const I*, DenseView<T>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
