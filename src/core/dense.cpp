#include <sparsa/dense.hpp>

#include <algorithm>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/backend.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "core/strides.hpp"
#include "portable/elementwise.hpp"

namespace sparsa::detail {

std::int64_t element_count(std::int64_t rows, std::int64_t cols) {
  const auto matrix = [&] { return fmt::format("a dense {} matrix", describe_shape(rows, cols)); };
  if (std::min(rows, cols) < 0) throw InvalidArgument(matrix() + " has a negative size");
  if (cols > 0 && rows > std::numeric_limits<std::int64_t>::max() / cols) {
    throw OutOfMemory(fmt::format("{} has {:.3g} elements, more than any memory holds", matrix(),
                                  static_cast<double>(rows) * static_cast<double>(cols)));
  }
  return rows * cols;
}

void check_distinct_elements(std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                             std::int64_t col_stride) {
  if (rows * cols <= 1) return;
  // The nearest two elements that could coincide are this many rows and columns apart.
  const std::int64_t unit = std::max<std::int64_t>(std::gcd(row_stride, col_stride), 1);
  if (std::abs(col_stride) / unit < rows && std::abs(row_stride) / unit < cols) {
    throw InvalidArgument(fmt::format(
        "strides {} and {} make elements of a {} matrix coincide, so its view has to be const",
        row_stride, col_stride, describe_shape(rows, cols)));
  }
}

template <Value T>
Buffer<T> allocate_dense(std::int64_t rows, std::int64_t cols, Device device) {
  const std::int64_t count = element_count(rows, cols);
  try {
    return {count, device};
  } catch (const OutOfMemory& cause) {
    throw OutOfMemory(fmt::format("a dense {} matrix does not fit: {}", describe_shape(rows, cols),
                                  cause.what()));
  }
}

template <Value T>
void fill(DenseView<T> target, T value) {
  dispatch(target.device(), [&](auto backend) { portable::fill(backend, target, value); });
}

template <Value T>
Buffer<T> pack(DenseView<const T> source, Device device, Layout layout) {
  const std::int64_t rows = source.rows();
  const std::int64_t cols = source.cols();
  if (is_packed(source, layout)) {
    Buffer<T> packed = allocate_dense<T>(rows, cols, device);
    copy(source.data(), source.device(), packed.data(), device, packed.size());
    return packed;
  }
  const Device origin = source.device();
  Buffer<T> packed = allocate_dense<T>(rows, cols, origin);
  const DenseView<T> target(rows, cols, packed.data(), origin, layout);
  dispatch(origin, [&](auto backend) { portable::copy(backend, source, target); });
  if (device == origin && device.stream() == origin.stream()) return packed;
  return packed.to(device);
}

#define SPARSA_INSTANTIATE(T)                                            \
  template Buffer<T> allocate_dense(std::int64_t, std::int64_t, Device); \
  template void fill(DenseView<T>, T);                                   \
  template Buffer<T> pack(DenseView<const T>, Device, Layout);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
