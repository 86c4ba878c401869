#include <sparsa/checks.hpp>

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/backend.hpp"
#include "core/describe.hpp"
#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "portable/validate.hpp"

namespace sparsa::detail {
namespace {

template <Index I>
void check_range(const char* axis, const I* indices, std::int64_t count, std::int64_t size,
                 Device device) {
  check_array("indices", indices, count, alignof(I), device);
  const std::int64_t bad = dispatch(device, [&](auto backend) {
    return portable::first_out_of_range(backend, indices, count, size);
  });
  if (bad < count) {
    throw InvalidArgument(fmt::format("entry {} has {} index {}, but the matrix has {} {}s", bad,
                                      axis, fetch(indices + bad, device), size, axis));
  }
}

template <Index I>
void check_offsets(const I* offsets, std::int64_t segments, std::int64_t nnz, Device device) {
  check_array("offsets", offsets, segments + 1, alignof(I), device);
  const std::int64_t bad = dispatch(device, [&](auto backend) {
    return portable::first_bad_offset(backend, offsets, segments, nnz);
  });
  if (bad <= segments) {
    throw InvalidArgument(
        fmt::format("offset {} is {}, but offsets must rise from 0 to the entry count, {}", bad,
                    fetch(offsets + bad, device), nnz));
  }
}

}  // namespace

template <Index I>
void check_sizes(std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
  const auto matrix = [&] {
    return fmt::format("a {} matrix with {} entries", describe_shape(rows, cols), nnz);
  };
  if (std::min({rows, cols, nnz}) < 0) throw InvalidArgument(matrix() + " has a negative size");
  // One past the largest size has to fit too, as the number of offsets.
  if (std::max({rows, cols, nnz}) > std::numeric_limits<I>::max() - (sizeof(I) == 8 ? 1 : 0)) {
    throw IndexOverflow(matrix() + (sizeof(I) == 8 ? " is too large for any index type"
                                                   : " needs int64_t indices, not int32_t"));
  }
}

void check_length(const char* array, std::int64_t length, std::int64_t expected) {
  if (length != expected) {
    throw InvalidArgument(
        fmt::format("there are {} {}, but {} are needed", length, array, expected));
  }
}

void check_same_place(Device a, Device b) {
  if (a != b) {
    throw InvalidArgument(fmt::format("{} and {} are different devices; copy the data with .to()",
                                      a.name(), b.name()));
  }
}

void check_array(const char* array, const void* data, std::int64_t count, std::size_t alignment,
                 Device device) {
  if (count == 0) return;
  if (data == nullptr) throw InvalidArgument(fmt::format("the array of {} is null", array));
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw InvalidArgument(
        fmt::format("the array of {} is not aligned to {} bytes", array, alignment));
  }
  if (device.is_gpu() && !gpu::can_reach(device, data)) {
    throw InvalidArgument(
        fmt::format("the array of {} is not in the memory of {}", array, device.name()));
  }
}

template <Index I>
IndexOrder check_compressed(Layout layout, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                            const I* offsets, const I* indices, Device device,
                            IndexOrder required) {
  check_sizes<I>(rows, cols, nnz);
  const bool by_rows = layout == Layout::row_major;
  const std::int64_t segments = by_rows ? rows : cols;
  check_offsets(offsets, segments, nnz, device);
  check_range(by_rows ? "column" : "row", indices, nnz, by_rows ? cols : rows, device);

  const std::int64_t bad = dispatch(device, [&](auto backend) {
    return portable::first_unsorted_segment(backend, offsets, segments, indices, nnz);
  });
  if (bad == segments) return IndexOrder::canonical;
  if (required == IndexOrder::any) return IndexOrder::any;
  throw InvalidArgument(fmt::format(
      "{} {} has unsorted or duplicate indices; a view needs them sorted and unique, and a {} "
      "makes them so",
      by_rows ? "row" : "column", bad, by_rows ? "CsrBuilder" : "CscBuilder"));
}

template <Index I>
void check_coordinates(std::int64_t rows, std::int64_t cols, std::int64_t nnz, const I* row_indices,
                       const I* col_indices, Device device) {
  check_sizes<I>(rows, cols, nnz);
  check_range("row", row_indices, nnz, rows, device);
  check_range("column", col_indices, nnz, cols, device);
}

#define SPARSA_INSTANTIATE(I)                                                                      \
  template void check_sizes<I>(std::int64_t, std::int64_t, std::int64_t);                          \
  template IndexOrder check_compressed(Layout, std::int64_t, std::int64_t, std::int64_t, const I*, \
                                       const I*, Device, IndexOrder);                              \
  template void check_coordinates(std::int64_t, std::int64_t, std::int64_t, const I*, const I*,    \
                                  Device);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
