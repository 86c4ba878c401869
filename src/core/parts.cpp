#include <sparsa/parts.hpp>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "portable/parts.hpp"

namespace sparsa::part_steps {

template <Index I>
Entries<I> entries_outside(Window window, std::int64_t rows, const I* offsets, const I* indices,
                           Device device) {
  return dispatch(device, [&](auto backend) {
    return portable::entries_outside(backend, window, rows, offsets, indices);
  });
}

template <Index I>
void renumber(const I* from, std::int64_t count, Window window, std::int64_t shift, const I* others,
              I* to, Device device) {
  dispatch(device, [&](auto backend) {
    portable::renumber(backend, from, count, window, shift, others, to);
  });
}

template <Index I>
void gather(const I* from, const Buffer<I>& positions, I* to) {
  dispatch(positions.device(),
           [&](auto backend) { portable::gather_indices(backend, from, positions, to); });
}

template <Value T, Index I>
void gather_rows(DenseView<const T> from, const I* rows, DenseView<T> to) {
  dispatch(to.device(), [&](auto backend) { portable::gather_rows(backend, from, rows, to); });
}

template <Value T, Index I>
void add_to_rows(DenseView<const T> from, const I* rows, DenseView<T> to) {
  dispatch(to.device(), [&](auto backend) { portable::add_to_rows(backend, from, rows, to); });
}

void with_current(Device device, const std::function<void()>& work) {
  dispatch(device, [&](auto) { work(); });
}

#define SPARSA_INSTANTIATE_PATTERNS(I)                                                        \
  template Entries<I> entries_outside(Window, std::int64_t, const I*, const I*, Device);      \
  template void renumber(const I*, std::int64_t, Window, std::int64_t, const I*, I*, Device); \
  template void gather(const I*, const Buffer<I>&, I*);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERNS)

#define SPARSA_INSTANTIATE(T, I)                                         \
  template void gather_rows(DenseView<const T>, const I*, DenseView<T>); \
  template void add_to_rows(DenseView<const T>, const I*, DenseView<T>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::part_steps
