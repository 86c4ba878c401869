// A repeatable reduction over the whole GPU: blocks reduce fixed shares, then one block the rest.
#pragma once

#include <cstdint>

#include "core/fetch.hpp"
#include "gpu/primitives/for_each.cuh"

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
  Buffer<Result> partial(blocks, backend.device);
  launch(backend, reduce_kernel<Result, Combine, Map>, {blocks, loop_threads}, count, identity,
         combine, map, partial.data());
  if (blocks > 1) {
    launch(backend, reduce_kernel<Result, Combine, ElementOf<Result>>, {1, loop_threads}, blocks,
           identity, combine, {partial.data()}, partial.data());
  }
  return fetch(partial.data(), backend.device);
}

}  // namespace sparsa::gpu
