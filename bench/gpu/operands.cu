#include "gpu/operands.hpp"

#include <bit>

namespace sparsa::bench {
namespace {

constexpr int threads = 256;

unsigned blocks_for(std::int64_t count) { return static_cast<unsigned>(count / threads + 1); }

__device__ std::int64_t thread_in_grid() {
  return std::int64_t{blockIdx.x} * threads + threadIdx.x;
}

/// A permutation of the numbers with `bits` bits.
__device__ std::uint64_t mix(std::uint64_t x, int bits) {
  for (int round = 0; round < 3; ++round) {
    x = (x * 0x9E3779B97F4A7C15 + 1) & ((std::uint64_t{1} << bits) - 1);
    x ^= x >> (bits / 2 + 1);
  }
  return x;
}

template <class R>
__global__ void fill_kernel(R* data, std::int64_t count) {
  const std::int64_t k = thread_in_grid();
  if (k < count) data[k] = static_cast<R>(0.5 + static_cast<double>(mix(k, 48)) * 0x1p-48);
}

__global__ void shuffle_kernel(const std::int32_t* in, std::int32_t* out, std::int64_t count,
                               int bits) {
  const std::int64_t k = thread_in_grid();
  if (k >= count) return;
  std::uint64_t from = mix(k, bits);
  while (from >= static_cast<std::uint64_t>(count)) from = mix(from, bits);
  out[k] = in[from];
}

}  // namespace

template <RealValue R>
void fill_at_random(R* data, std::int64_t count) {
  fill_kernel<<<blocks_for(count), threads>>>(data, count);
}

template void fill_at_random(float*, std::int64_t);
template void fill_at_random(double*, std::int64_t);

Buffer<std::int32_t> shuffled(const std::int32_t* elements, std::int64_t count) {
  Buffer<std::int32_t> result(count, Device::gpu());
  shuffle_kernel<<<blocks_for(count), threads>>>(
      elements, result.data(), count,
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))));
  return result;
}

}  // namespace sparsa::bench
