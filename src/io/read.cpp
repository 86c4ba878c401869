// Opens a file with the reader for its format, and turns what that reads into the wanted type.

#include <sparsa/io.hpp>

#include <optional>

#include <fmt/format.h>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/to_dense.hpp>

#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "io/archive/matrix_member.hpp"
#include "io/errors.hpp"
#include "io/file_type.hpp"
#include "io/matrix_market/reader.hpp"
#include "io/numpy/npz.hpp"

namespace sparsa {
namespace {

bool is_npy(const std::filesystem::path& name) {
  const auto type = io::file_type(name);
  return type && type->format == io::Format::npy;
}

/// A vector is a column, and a number is a 1 x 1 matrix.
FileHeader header_of(const io::NpyArray& array) {
  const auto& shape = array.shape;
  if (shape.size() > 2) {
    throw FormatError(fmt::format("an array of {} dimensions is no matrix", shape.size()));
  }
  return {.rows = shape.empty() ? 1 : shape[0],
          .cols = shape.size() < 2 ? 1 : shape[1],
          .entries = array.size(),
          .field = array.field,
          .dense = true,
          .vector = shape.size() == 1};
}

template <class Matrix, class From>
Matrix convert_to(From from) {
  using T = typename Matrix::value_type;
  using I = typename Matrix::index_type;
  if constexpr (std::same_as<Matrix, From>) {
    return from;
  } else if constexpr (std::same_as<Matrix, Csr<T, I>>) {
    return to_csr(from);
  } else if constexpr (std::same_as<Matrix, Csc<T, I>>) {
    return to_csc(from);
  } else {
    return to_coo(from);
  }
}

}  // namespace

struct MatrixFile::Source {
  Source(std::filesystem::path file, Progress report)
      : path(std::move(file)), progress(report ? std::move(report) : [](double) {}), input(path) {}

  FileHeader open() {
    const auto first = input.next_member();
    if (!first) io::refuse_line(1, "the file is empty");
    if (!input.is_archive() && is_npy(path)) {
      return header_of(reader.emplace<io::NpyArray>(io::read_npy(input, progress)));
    }
    if (is_npy(*first)) return reader.emplace<io::NpzReader>(input, *first, progress).header();
    if (input.is_archive()) member = io::seek_matrix(input, path, *first);
    return reader.emplace<io::MatrixMarketReader>(input).header();
  }

  template <Value T, Index I>
  io::Stored<T, I> read_sparse(std::optional<Layout> compressed = {}) {
    if (auto* npz = std::get_if<io::NpzReader>(&reader)) return npz->read<T, I>();
    return std::get<io::MatrixMarketReader>(reader).read_coordinates<T, I>(compressed, progress);
  }

  template <Value T>
  Dense<T> read_dense(const FileHeader& header) {
    if (auto* npy = std::get_if<io::NpyArray>(&reader)) {
      return {header.rows, header.cols, npy->take<T>(), npy->layout};
    }
    return std::get<io::MatrixMarketReader>(reader).read_array<T>(progress);
  }

  template <Sparse Matrix>
  void read(const FileHeader& header, Matrix& result) {
    using T = typename Matrix::value_type;
    using I = typename Matrix::index_type;
    if (header.dense) {
      result = from_dense<Matrix>(read_dense<T>(header));
    } else {
      std::optional<Layout> compressed;
      if constexpr (requires { Matrix::layout; }) compressed = Matrix::layout;
      std::visit([&](auto stored) { result = convert_to<Matrix>(std::move(stored)); },
                 read_sparse<T, I>(compressed));
    }
  }

  template <Value T>
  void read(const FileHeader& header, Dense<T>& result) {
    if (header.dense) {
      result = read_dense<T>(header);
    } else {
      std::visit([&](const auto& stored) { result = to_dense(stored); },
                 read_sparse<T, std::int64_t>());
    }
  }

  template <Value T>
  void read(const FileHeader& header, Vector<T>& result) {
    if (header.rows != 1 && header.cols != 1) {
      throw FormatError(
          fmt::format("a {} matrix is not a vector", describe_shape(header.rows, header.cols)));
    }
    Dense<T> line;
    read(header, line);
    result = Vector<T>({line.size(), line.data()}, Device::cpu());
  }

  void finish() {
    if (!member.empty()) io::check_no_other_matrix(input, member);
    input.finish();
    progress(1);
  }

  std::filesystem::path path;
  Progress progress;
  io::Input input;
  std::string member;  // Of a Matrix Market file inside an archive.
  std::variant<io::NpyArray, io::NpzReader, io::MatrixMarketReader> reader;
};

MatrixFile::MatrixFile(const std::filesystem::path& path, Progress progress) {
  io::naming_the_file(path, [&] {
    source_ = std::make_unique<Source>(path, std::move(progress));
    header_ = source_->open();
  });
}

MatrixFile::MatrixFile(MatrixFile&&) noexcept = default;
MatrixFile& MatrixFile::operator=(MatrixFile&&) noexcept = default;
MatrixFile::~MatrixFile() = default;

void MatrixFile::consume(bool as_complex, const std::function<void(Source&)>& read) {
  const std::unique_ptr<Source> source = std::move(source_);
  if (!source) throw InvalidArgument("a MatrixFile can be read only once");
  io::naming_the_file(source->path, [&] {
    if (!as_complex && header_.field == Field::complex) {
      throw FormatError("the matrix is complex, and cannot be read as a real one");
    }
    read(*source);
    source->finish();
  });
}

template <class Matrix>
Matrix MatrixFile::read() {
  Matrix result;
  consume(ComplexValue<typename Matrix::value_type>,
          [&](Source& source) { source.read(header_, result); });
  return result;
}

template <Value T>
void MatrixFile::read_batches(const TakeBatch<T>& take) {
  consume(ComplexValue<T>, [&](Source& source) {
    if (auto* text = std::get_if<io::MatrixMarketReader>(&source.reader)) {
      return text->read_batches(take, source.progress);
    }
    Coo<T, std::int64_t> all;
    source.read(header_, all);
    take(std::move(all));
  });
}

bool MatrixFile::has_slices() const {
  return source_ && std::holds_alternative<io::MatrixMarketReader>(source_->reader) &&
         !header_.dense && source_->input.plain_bytes();
}

template <Value T>
void MatrixFile::read_slice(Slice slice, const TakeBatch<T>& take) {
  if (!has_slices() || slice.number < 0 || slice.number >= slice.count) {
    throw InvalidArgument("the file has no such slice");
  }
  consume(ComplexValue<T>, [&](Source& source) {
    std::get<io::MatrixMarketReader>(source.reader)
        .read_slice(source.input, slice, take, source.progress);
  });
}

#define SPARSA_INSTANTIATE(T, I)         \
  template Csr<T, I> MatrixFile::read(); \
  template Csc<T, I> MatrixFile::read(); \
  template Coo<T, I> MatrixFile::read();
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_DENSE(T)                            \
  template Dense<T> MatrixFile::read();                        \
  template Vector<T> MatrixFile::read();                       \
  template void MatrixFile::read_batches(const TakeBatch<T>&); \
  template void MatrixFile::read_slice(Slice, const TakeBatch<T>&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_DENSE)

}  // namespace sparsa
