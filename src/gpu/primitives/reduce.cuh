// A repeatable reduction over the whole GPU: blocks reduce fixed shares, then one block the rest.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>

#include "gpu/primitives/for_each.cuh"
#include "gpu/runtime/runtime.hpp"

namespace sparsa::gpu {

template <class Result, class Combine, class Map>
__global__ void __launch_bounds__(loop_threads)
    reduce_kernel(std::int64_t count, Result identity, Combine combine, Map map, Result* of_block) {
  const std::int64_t stride = static_cast<std::int64_t>(gridDim.x) * loop_threads;
  Result result = identity;
#pragma unroll 4
  for (std::int64_t i = thread_in_grid(); i < count; i += stride) result = combine(result, map(i));
  result = Block::reduce(result, combine);
  if (Block::rank() == 0) of_block[blockIdx.x] = result;
}

template <class T>
struct ElementOf {
  const T* array;
  __device__ T operator()(std::int64_t i) const { return array[i]; }
};

/// Combines `map(i)` over [0, count), in an order that depends on the count alone. Waits for the
/// result.
template <class Result, class Combine, class Map>
Result reduce(Backend backend, std::int64_t count, Result identity, Combine combine, Map map) {
  constexpr std::int64_t most_blocks = 1024;
  if (count == 0) return identity;
  const std::int64_t blocks = lesser(ceil_div(count, loop_tile), most_blocks);
  // The last block writes straight to the host, which takes half the time of a copy.
  static_assert(sizeof(Result) <= mailbox_bytes);
  auto* const result = static_cast<Result*>(mailbox());
  Buffer<Result> partial(blocks > 1 ? blocks : 0, backend.device);
  launch(backend, reduce_kernel<Result, Combine, Map>, {blocks, loop_threads}, count, identity,
         combine, map, blocks > 1 ? partial.data() : result);
  if (blocks > 1) {
    launch(backend, reduce_kernel<Result, Combine, ElementOf<Result>>, {1, loop_threads}, blocks,
           identity, combine, {partial.data()}, result);
  }
  synchronize(backend.device);
  return *result;
}

}  // namespace sparsa::gpu
