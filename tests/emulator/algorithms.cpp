// Stands in for the vendors' scan and sort.

#include "gpu/runtime/algorithms.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include <sparsa/error.hpp>

#include "core/instantiate.hpp"

namespace sparsa::gpu {

template <Index I>
void exclusive_scan(Backend, I* data, std::int64_t count) {
  std::exclusive_scan(data, data + count, data, I{0});
}

template <Index I>
void sort_by_key(Backend backend, Buffer<I>& keys, Buffer<I>& payload, std::int64_t key_limit) {
  std::vector<std::pair<I, I>> pairs(keys.size());
  for (std::int64_t k = 0; k < keys.size(); ++k) {
    pairs[k] = {keys.data()[k], payload.data()[k]};
    if (pairs[k].first < 0 || pairs[k].first >= key_limit) throw DeviceError("a key is off limits");
  }
  std::ranges::stable_sort(pairs, {}, &std::pair<I, I>::first);

  // New buffers, as a radix sort may leave: a pointer kept into the old ones must not survive.
  Buffer<I> sorted_keys(keys.size(), backend.device);
  Buffer<I> sorted_payload(keys.size(), backend.device);
  for (std::int64_t k = 0; k < keys.size(); ++k) {
    std::tie(sorted_keys.data()[k], sorted_payload.data()[k]) = pairs[k];
  }
  keys.swap(sorted_keys);
  payload.swap(sorted_payload);
}

#define SPARSA_INSTANTIATE(I)                              \
  template void exclusive_scan(Backend, I*, std::int64_t); \
  template void sort_by_key(Backend, Buffer<I>&, Buffer<I>&, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
