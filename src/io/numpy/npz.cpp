#include "io/numpy/npz.hpp"

#include <fmt/format.h>

#include <sparsa/builder.hpp>
#include <sparsa/error.hpp>

#include "core/arithmetic.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"

namespace sparsa::io {
namespace {

/// Counts the triplets that `list` hands to its argument, then has it list them again to keep them.
template <Value T, Index I, class List>
Coo<T, I> collect(const FileHeader& header, List list) {
  std::int64_t count = 0;
  list([&](std::int64_t, std::int64_t, T) { ++count; });
  Buffer<I> rows(count, Device::cpu());
  Buffer<I> cols(count, Device::cpu());
  Buffer<T> values(count, Device::cpu());
  count = 0;
  list([&](std::int64_t row, std::int64_t col, T value) {
    rows.data()[count] = static_cast<I>(row);
    cols.data()[count] = static_cast<I>(col);
    values.data()[count++] = value;
  });
  return {unchecked, header.rows, header.cols, std::move(rows), std::move(cols), std::move(values)};
}

}  // namespace

NpzReader::NpzReader(Input& input, std::string member, const Progress& progress) {
  for (std::optional next = std::move(member); next; next = input.next_member()) {
    const std::filesystem::path name = *next;
    if (name.extension() != ".npy") continue;
    naming_the_file(excerpt(*next), [&] { arrays_[name.stem()] = read_npy(input, progress); });
  }
  read_format();
  read_shape();
  header_.entries = array("data").size();
  header_.field = array("data").field;
}

NpyArray& NpzReader::array(const std::string& name) {
  const auto found = arrays_.find(name);
  if (found != arrays_.end()) return found->second;
  throw FormatError(fmt::format(
      "the array '{}' is missing, so this is no sparse matrix from scipy.sparse.save_npz", name));
}

template <class T>
Buffer<T> NpzReader::take(const std::string& name) {
  NpyArray& source = array(name);
  Buffer<T> elements;
  naming_the_file(excerpt(name + ".npy"), [&] { elements = source.take<T>(); });
  return elements;
}

void NpzReader::read_format() {
  if (const auto* text = std::get_if<std::string>(&array("format").elements)) format_ = *text;
  const std::map<std::string, std::size_t> data_dimensions{
      {"csr", 1}, {"csc", 1}, {"coo", 1}, {"dia", 2}, {"bsr", 3}};
  const auto needed = data_dimensions.find(format_);
  if (needed == data_dimensions.end()) {
    throw FormatError(
        fmt::format("the format {} is none of csr, csc, coo, bsr and dia", excerpt(format_)));
  }
  if (array("data").shape.size() != needed->second) {
    throw FormatError(fmt::format("'data' has {} dimensions, but a {} matrix needs {}",
                                  array("data").shape.size(), format_, needed->second));
  }
}

void NpzReader::read_shape() {
  const auto shape = take<std::int64_t>("shape");
  if (shape.size() != 1 && shape.size() != 2) {
    throw FormatError(fmt::format("an array of {} dimensions is no matrix", shape.size()));
  }
  // A vector becomes a column, and the arrays of a CSR row are those of a CSC column.
  header_.vector = shape.size() == 1;
  if (header_.vector && format_ == "csr") format_ = "csc";
  header_.rows = shape.data()[0];
  header_.cols = header_.vector ? 1 : shape.data()[1];
}

template <Value T, Index I, Layout L>
Compressed<T, I, L> NpzReader::read_compressed() {
  auto offsets = take<I>("indptr");
  auto indices = take<I>("indices");
  return CompressedBuilder<T, I, L>(header_.rows, header_.cols, std::move(offsets),
                                    std::move(indices), take<T>("data"))
      .finish();
}

template <Value T, Index I>
Coo<T, I> NpzReader::read_coordinates() {
  const std::int64_t nnz = header_.entries;
  Buffer<I> rows = take<I>(header_.vector ? "coords" : "row");
  Buffer<I> cols = header_.vector ? Buffer<I>::zeros(nnz, Device::cpu()) : take<I>("col");
  detail::check_length("row indices", rows.size(), nnz);
  detail::check_length("column indices", cols.size(), nnz);
  detail::check_coordinates(header_.rows, header_.cols, nnz, rows.data(), cols.data(),
                            Device::cpu());
  return {unchecked, header_.rows, header_.cols, std::move(rows), std::move(cols), take<T>("data")};
}

template <Value T, Index I>
Coo<T, I> NpzReader::read_blocks() {
  const NpyArray& data = array("data");
  const std::int64_t height = data.shape[1];
  const std::int64_t width = data.shape[2];
  if (height == 0 || width == 0 || header_.rows % height != 0 || header_.cols % width != 0) {
    throw FormatError(fmt::format("blocks of {} do not divide a {} matrix",
                                  describe_shape(height, width),
                                  describe_shape(header_.rows, header_.cols)));
  }
  const std::int64_t block_rows = header_.rows / height;
  const auto offsets = take<I>("indptr");
  const auto indices = take<I>("indices");
  detail::check_length("offsets", offsets.size(), block_rows + 1);
  detail::check_length("indices", indices.size(), data.shape[0]);
  detail::check_compressed(Layout::row_major, block_rows, header_.cols / width, indices.size(),
                           offsets.data(), indices.data(), Device::cpu(), detail::IndexOrder::any);

  const auto values = take<T>("data");
  const std::array stride{data.stride(0), data.stride(1), data.stride(2)};
  return collect<T, I>(header_, [&](auto emit) {
    for (std::int64_t row = 0; row < header_.rows; ++row) {
      const I first = offsets.data()[row / height];
      const I last = offsets.data()[row / height + 1];
      if (first == last) row += height - 1;  // Blocks that are not there may be of any height.
      for (I k = first; k < last; ++k) {
        const T* const part = values.data() + k * stride[0] + row % height * stride[1];
        for (std::int64_t j = 0; j < width; ++j) {
          emit(row, indices.data()[k] * width + j, part[j * stride[2]]);
        }
      }
    }
  });
}

/// Zeros are how this format pads its diagonals, so they are no entries.
template <Value T, Index I>
Coo<T, I> NpzReader::read_diagonals() {
  const NpyArray& data = array("data");
  const auto offsets = take<std::int64_t>("offsets");
  detail::check_length("diagonal offsets", offsets.size(), data.shape[0]);
  const auto values = take<T>("data");
  const std::array stride{data.stride(0), data.stride(1)};
  return collect<T, I>(header_, [&](auto emit) {
    for (std::int64_t d = 0; d < offsets.size(); ++d) {
      const std::int64_t offset = greater(offsets.data()[d], -header_.rows);
      const std::int64_t last = lesser(header_.cols, data.shape[1]);
      for (std::int64_t col = greater(offset, 0); col < last && col - header_.rows < offset;
           ++col) {
        const T value = values.data()[d * stride[0] + col * stride[1]];
        if (value != T{}) emit(col - offset, col, value);
      }
    }
  });
}

template <Value T, Index I>
Stored<T, I> NpzReader::read() {
  try {
    detail::check_sizes<I>(header_.rows, header_.cols, header_.entries);
    if (format_ == "csr") return read_compressed<T, I, Layout::row_major>();
    if (format_ == "csc") return read_compressed<T, I, Layout::col_major>();
    if (format_ == "coo") return read_coordinates<T, I>();
    return format_ == "bsr" ? read_blocks<T, I>() : read_diagonals<T, I>();
  } catch (const InvalidArgument& malformed) {
    throw FormatError(malformed.what());
  }
}

NpyMembers describe_npz(std::string_view format, std::int64_t rows, std::int64_t cols) {
  const std::array sizes{rows, cols};
  const NpyBytes shape = npy_bytes(sizes.data(), {2});
  return {{"format", {to_bytes({"|S3", {}}).append(format), {}}},
          {"shape", {shape.header + std::string(shape.elements), {}}}};
}

#define SPARSA_INSTANTIATE(T, I) template Stored<T, I> NpzReader::read();
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::io
