// Values that a thread holds in registers, and loads and stores together.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "gpu/runtime/team.cuh"

namespace sparsa::gpu {

template <int Count, class Body>
__device__ void unrolled(Body body) {
#pragma unroll
  for (int k = 0; k < Count; ++k) body(k);
}

inline constexpr std::size_t widest_load = 16;

template <class V, int N>
struct alignas(std::min(widest_load, std::size_t{1} << std::countr_zero(N * sizeof(V)))) Pack {
  V at[N];
};

template <class Element>
SPARSA_HOST_DEVICE bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % alignof(Element) == 0;
}

template <int N, class V>
__device__ const Pack<V, N>& pack_at(const V* first) {
  return *reinterpret_cast<const Pack<V, N>*>(first);
}

template <int N, class V>
__device__ Pack<V, N>& pack_at(V* first) {
  return *reinterpret_cast<Pack<V, N>*>(first);
}

}  // namespace sparsa::gpu
