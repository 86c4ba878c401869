// Loads of data that is not read again, and so should not push other data out of the caches.
#pragma once

#include "gpu/runtime/intrinsics.cuh"

namespace sparsa::gpu {

template <class T>
__device__ T load_once(const T* place) {
#ifdef __CUDA_ARCH__
  using Bits =
      std::conditional_t<alignof(T) == 2, unsigned short,
                         std::conditional_t<alignof(T) == 4, unsigned,
                                            std::conditional_t<alignof(T) == 8, uint2, uint4>>>;
  Bits bits[sizeof(T) / sizeof(Bits)];
  const auto* from = reinterpret_cast<const Bits*>(place);
#pragma unroll
  for (Bits& part : bits) part = __ldcs(from++);
  T value;
  memcpy(static_cast<void*>(&value), bits, sizeof(T));
  return value;
#else
  return *place;
#endif
}

}  // namespace sparsa::gpu
