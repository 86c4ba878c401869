#include "io/matrix_market/reader.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/instantiate.hpp"
#include "cpu/convert/convert.hpp"
#include "io/matrix_market/body.hpp"
#include "io/matrix_market/symmetry.hpp"

namespace sparsa::io {
namespace {

/// The size line is trusted as far as memory goes, since pages cost nothing until they are used.
template <class T>
Buffer<T> room_for(std::int64_t count, const char* what, const MatrixMarketHeader& header,
                   std::int64_t spare = 0) {
  try {
    return {count + std::min(spare, INT64_MAX - count), Device::cpu()};
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(fmt::format("line {}: {} {} are too many: {}", header.size_line, count, what,
                                  error.what()));
  }
}

template <class T>
Buffer<T> room_for_entries(const MatrixMarketHeader& header) {
  const bool gets_images = !header.dense && header.symmetry != Symmetry::general;
  return room_for<T>(header.entries, "entries", header, gets_images ? header.entries : 0);
}

}  // namespace

template <Value T, Index I>
Stored<T, I> MatrixMarketReader::read_coordinates(std::optional<Layout> compressed,
                                                  const Progress& progress) {
  detail::check_sizes<I>(header_.rows, header_.cols, header_.entries);
  if (compressed == Layout::row_major) room_for<I>(header_.rows, "rows", header_);
  if (compressed == Layout::col_major) room_for<I>(header_.cols, "columns", header_);
  auto rows = room_for_entries<I>(header_);
  auto cols = room_for_entries<I>(header_);
  auto values = room_for_entries<T>(header_);
  const auto store = [&](const Batch<Real<T>>& batch, std::int64_t first) {
    std::copy_n(batch.rows.data(), batch.count, rows.data() + first);
    std::copy_n(batch.cols.data(), batch.count, cols.data() + first);
    store_values(batch, header_.field, values.data() + first);
  };
  const LineNumbers lines = read_body<Real<T>>(chunks_, header_, store, progress);

  const std::int64_t count =
      header_.symmetry == Symmetry::general
          ? header_.entries
          : append_mirror_images(header_, lines, rows.data(), cols.data(), values.data());
  const CooView<const T, I> all(unchecked, header_.rows, header_.cols, count, rows.data(),
                                cols.data(), values.data(), Device::cpu());
  if (compressed == Layout::row_major) {
    return compress(cpu::Backend{}, all, std::move(cols), std::move(values));
  }
  if (compressed == Layout::col_major) {
    return compress(cpu::Backend{}, all.transpose(), std::move(rows), std::move(values))
        .transpose();
  }
  if (count < values.size()) return Coo<T, I>(all, Device::cpu());
  return Coo<T, I>(unchecked, header_.rows, header_.cols, std::move(rows), std::move(cols),
                   std::move(values));
}

template <Value T>
Dense<T> MatrixMarketReader::read_array(const Progress& progress) {
  auto values = room_for_entries<T>(header_);
  const auto store = [&](const Batch<Real<T>>& batch, std::int64_t first) {
    store_values(batch, header_.field, values.data() + first);
  };
  read_body<Real<T>>(chunks_, header_, store, progress);

  if (header_.symmetry == Symmetry::general) {
    return {header_.rows, header_.cols, std::move(values), Layout::col_major};
  }
  return from_lower_triangle(values.data(), header_.rows, header_.symmetry);
}

#define SPARSA_INSTANTIATE(T, I)                                                    \
  template Stored<T, I> MatrixMarketReader::read_coordinates(std::optional<Layout>, \
                                                             const Progress&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_DENSE(T) \
  template Dense<T> MatrixMarketReader::read_array(const Progress&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_DENSE)

}  // namespace sparsa::io
