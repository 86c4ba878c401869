// Validation that the matrix templates share. Not part of the API.
#pragma once

#include <cstddef>
#include <cstdint>

#include <sparsa/device.hpp>
#include <sparsa/types.hpp>

namespace sparsa::detail {

/// Throws unless the sizes are non-negative and fit in I.
template <Index I>
void check_sizes(std::int64_t rows, std::int64_t cols, std::int64_t nnz);

void check_length(const char* array, std::int64_t length, std::int64_t expected);
void check_same_place(Device a, Device b);

/// Throws if `count` elements cannot be read at `data` from `device`.
void check_array(const char* array, const void* data, std::int64_t count, std::size_t alignment,
                 Device device);

/// GPU kernels load a complex value at once, so they need more than `std::complex` promises.
template <Value T>
void check_values(const T* values, std::int64_t count, Device device) {
  check_array("values", values, count, device.is_gpu() ? sizeof(T) : alignof(T), device);
}

/// `rows * cols`. Throws if a size is negative or the product overflows.
std::int64_t element_count(std::int64_t rows, std::int64_t cols);

/// Throws if these strides put two elements at one address.
void check_distinct_elements(std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                             std::int64_t col_stride);

enum class IndexOrder : std::uint8_t { canonical, any };

/// Throws if the arrays are malformed or not in the `required` order. Returns the order found.
template <Index I>
IndexOrder check_compressed(Layout layout, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                            const I* offsets, const I* indices, Device device, IndexOrder required);

template <Index I>
void check_coordinates(std::int64_t rows, std::int64_t cols, std::int64_t nnz, const I* row_indices,
                       const I* col_indices, Device device);

}  // namespace sparsa::detail
