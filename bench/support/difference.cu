#include "support/difference.hpp"

#include <sparsa/buffer.hpp>

namespace sparsa::bench {
namespace {

/// Doubles that are not negative are ordered as their bits are.
__device__ void raise_to(double* most, double value) {
  atomicMax(reinterpret_cast<long long*>(most), __double_as_longlong(value));
}

template <class N>
__global__ void compare(const N* x, const N* y, std::int64_t count, double* largest) {
  double difference = 0;
  double size = 0;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += std::int64_t{gridDim.x} * blockDim.x) {
    const double gap = fabs(static_cast<double>(x[i]) - static_cast<double>(y[i]));
    difference = fmax(difference, isnan(gap) ? INFINITY : gap);
    size = fmax(size, fabs(static_cast<double>(y[i])));
  }
  raise_to(&largest[0], difference);
  raise_to(&largest[1], size);
}

}  // namespace

template <class N>
double relative_difference(const N* x, const N* y, std::int64_t count) {
  auto largest = Buffer<double>::zeros(2, Device::gpu());
  compare<<<512, 256>>>(x, y, count, largest.data());
  const std::vector<double> host = largest.to_vector();
  return host[0] == 0 ? 0 : host[0] / host[1];
}

template double relative_difference(const float*, const float*, std::int64_t);
template double relative_difference(const double*, const double*, std::int64_t);
template double relative_difference(const std::int32_t*, const std::int32_t*, std::int64_t);
template double relative_difference(const std::int64_t*, const std::int64_t*, std::int64_t);

}  // namespace sparsa::bench
