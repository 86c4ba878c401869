#include "portable/grouping.hpp"

#include "portable/target.hpp"

namespace sparsa::portable {

template <Index I, class Backend>
Buffer<I> iota(Backend backend, std::int64_t count) {
  Buffer<I> result(count, backend.device);
  I* const out = result.data();
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) { out[k] = static_cast<I>(k); });
  return result;
}

template <class Backend, class T, Index I>
Buffer<T> gather(Backend backend, const T* source, const Buffer<I>& order) {
  Buffer<T> result(order.size(), backend.device);
  const auto* const in = native(backend, source);
  auto* const out = native(backend, result.data());
  const I* const from = order.data();
  for_each(backend, order.size(), [=] SPARSA_KERNEL(std::int64_t k) { out[k] = in[from[k]]; });
  return result;
}

template <class Backend, Index I>
Buffer<I> offsets_of(Backend backend, const I* sorted, std::int64_t count, std::int64_t limit) {
  Buffer<I> offsets(limit + 1, backend.device);
  I* const out = offsets.data();
  for_each(backend, limit + 1, [=] SPARSA_KERNEL(std::int64_t key) {
    out[key] = lower_bound(sorted, I{0}, static_cast<I>(count), key);
  });
  return offsets;
}

template <class Backend, Index I>
bool is_sorted(Backend backend, const I* keys, std::int64_t count) {
  const auto steps_down = [=]
      SPARSA_KERNEL(std::int64_t k) -> int { return k > 0 && keys[k] < keys[k - 1]; };
  return reduce(backend, count, 0, Max{}, steps_down) == 0;
}

#define SPARSA_INSTANTIATE_GATHER(T, I) \
  template Buffer<T> gather(Target, const T*, const Buffer<I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_GATHER)

#define SPARSA_INSTANTIATE(I)                                                  \
  SPARSA_INSTANTIATE_GATHER(I, I)                                              \
  template Buffer<I> iota<I>(Target, std::int64_t);                            \
  template Buffer<I> offsets_of(Target, const I*, std::int64_t, std::int64_t); \
  template bool is_sorted(Target, const I*, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
