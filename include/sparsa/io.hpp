// Reading and writing Matrix Market, SciPy .npz and NumPy .npy files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>

#include <sparsa/dense.hpp>
#include <sparsa/operand.hpp>
#include <sparsa/progress.hpp>
#include <sparsa/to_blocks.hpp>

namespace sparsa {

enum class Field : std::uint8_t { pattern, integer, real, complex };
enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// The word that a Matrix Market banner has for it.
const char* name(Field field);
const char* name(Symmetry symmetry);

/// What a file says of itself.
struct FileHeader {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;  ///< As listed: duplicates count, and mirror images do not.
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  bool dense = false;
  bool vector = false;  ///< It has one dimension, and is read as a column.
};

/// Is given the next few entries of a file.
template <Value T>
using TakeBatch = std::function<void(Coo<T, std::int64_t>)>;

/// One of `count` nearly equal shares of a file's entry lines.
struct Slice {
  int number = 0;
  int count = 1;
};

/// An open file, for callers that choose the matrix type by its header. It is read once, from start
/// to end, so it may be a pipe.
class MatrixFile {
 public:
  explicit MatrixFile(const std::filesystem::path& path, Progress progress = {});
  MatrixFile(const MatrixFile&) = delete;
  MatrixFile& operator=(const MatrixFile&) = delete;
  MatrixFile(MatrixFile&&) noexcept;
  MatrixFile& operator=(MatrixFile&&) noexcept;
  ~MatrixFile();

  const FileHeader& header() const { return header_; }

  /// The matrix, on the CPU, as any Csr, Csc, Coo, Dense or Vector. The zeros of a dense file do
  /// not become sparse entries. Closes the file.
  template <class Matrix>
  Matrix read();

  /// Hands the entries as listed, without mirror images, to `take` on the calling thread. Those of
  /// a NumPy file come all at once, and the zeros of a dense file do not come. Closes the file.
  template <Value T>
  void read_batches(const TakeBatch<T>& take);

  /// Whether it is a regular file of uncompressed Matrix Market coordinates.
  bool has_slices() const;

  /// The same for one slice of such a file, from any thread but in order. It cannot know the
  /// number of a bad line, or whether the file has as many entries as it declares.
  template <Value T>
  void read_slice(Slice slice, const TakeBatch<T>& take);

 private:
  struct Source;

  /// Hands the source to `read`, once.
  void consume(bool as_complex, const std::function<void(Source&)>& read);

  FileHeader header_;
  std::unique_ptr<Source> source_;
};

/// Throws FileError or FormatError, which name the file and, in a text file, the line.
template <class Matrix>
Matrix read(const std::filesystem::path& path, const Progress& progress = {}) {
  return MatrixFile(path, progress).read<Matrix>();
}

/// For a Bsr or Bsc, as in `read<Bsr<double>>("A.mtx", {3, 3})`.
template <class Matrix>
Matrix read(const std::filesystem::path& path, BlockShape shape, const Progress& progress = {}) {
  const auto scalars = read<CsrOf<Matrix>>(path, progress);
  if constexpr (Matrix::layout == Layout::row_major) {
    return to_bsr(scalars, shape);
  } else {
    return to_bsc(scalars, shape);
  }
}

namespace detail {

template <Value T, Index I>
void write(const std::filesystem::path& path, const SparseOperand<T, I>& a,
           const Progress& progress);

template <Value T>
void write(const std::filesystem::path& path, DenseView<const T> a, bool is_vector,
           const Progress& progress);

}  // namespace detail

/// Writes a matrix from any device, in the format that the extension names: .mtx, .mtx.gz,
/// .mtx.bz2, .mtx.xz, .mtx.zst, .tar.gz, .npz or .npy. A file is replaced whole or not at all.
template <Sparse Matrix>
void write(const std::filesystem::path& path, const Matrix& a, const Progress& progress = {}) {
  detail::write(path, detail::operand(a), progress);
}

template <class Matrix>
  requires requires(const Matrix& a) { DenseView<const typename Matrix::value_type>(a.view()); }
void write(const std::filesystem::path& path, const Matrix& a, const Progress& progress = {}) {
  using T = typename Matrix::value_type;
  constexpr bool is_vector = std::convertible_to<decltype(a.view()), VectorView<const T>>;
  detail::write<T>(path, a.view(), is_vector, progress);
}

template <Value T>
void write(const std::filesystem::path& path, const Expression<T>& a,
           const Progress& progress = {}) {
  const Dense<T> computed = a;
  detail::write<T>(path, computed, a.is_vector(), progress);
}

/// Throws now what `write` would throw later for an unknown extension or a place that cannot be
/// written. Changes nothing.
void check_writable(const std::filesystem::path& path);

}  // namespace sparsa
