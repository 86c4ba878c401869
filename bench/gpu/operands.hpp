// Operands for the benchmarks, made on the GPU.
#pragma once

#include <cstdint>

#include <sparsa/buffer.hpp>
#include <sparsa/types.hpp>

namespace sparsa::bench {

template <RealValue R>
void fill_at_random(R* data, std::int64_t count);

/// Parts in [0.5, 1.5).
template <Value T>
Buffer<T> random_values(std::int64_t count) {
  Buffer<T> values(count, Device::gpu());
  fill_at_random(reinterpret_cast<Real<T>*>(values.data()), count * (ComplexValue<T> ? 2 : 1));
  return values;
}

/// The elements in an order without any locality, which depends on the count alone.
Buffer<std::int32_t> shuffled(const std::int32_t* elements, std::int64_t count);

}  // namespace sparsa::bench
