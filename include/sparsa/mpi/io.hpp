// One file for all ranks. No rank holds the whole of a Matrix Market file's matrix; that of a NumPy
// file, or of an archive that is written, passes through the first rank.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include <sparsa/io.hpp>
#include <sparsa/mpi/csr.hpp>
#include <sparsa/mpi/dense.hpp>

namespace sparsa::mpi {

/// An open file, for callers that choose the matrix type by its header. Each rank parses a slice of
/// a plain coordinate file. The first rank reads any other, and deals it out as it comes.
class MatrixFile {
 public:
  MatrixFile(const Communicator& ranks, std::filesystem::path path, Progress progress = {});

  const FileHeader& header() const { return header_; }

  /// The matrix on the CPUs, as a Csr that is balanced by entries. Closes the file.
  template <class Matrix>
  Matrix read() {
    return read_sparse<typename Matrix::value_type, typename Matrix::index_type>();
  }

  /// The same as a Dense or a Vector, whose rows are spread as `rows` says.
  template <class Matrix>
  Matrix read(const Partition& rows) {
    using T = typename Matrix::value_type;
    constexpr bool is_vector = std::same_as<Matrix, Vector<T>>;
    return ranks_.together([&] {
      return Matrix(unchecked, rows, {sparsa::detail::lazy(read_dense<T>(rows, is_vector))});
    });
  }

 private:
  template <Value T, Index I>
  Csr<T, I> read_sparse();

  template <Value T>
  sparsa::Dense<T> read_dense(const Partition& rows, bool as_vector);

  /// Some of the entries, mirror images included.
  template <Value T>
  std::vector<Coo<T, std::int64_t>> read_triplets();

  Communicator ranks_;
  std::filesystem::path path_;
  Progress progress_;
  std::optional<sparsa::MatrixFile> file_;
  FileHeader header_;
  bool has_slices_ = false;
};

/// `read<mpi::Csr<double>>(ranks, "A.mtx")`.
template <class Matrix>
Matrix read(const Communicator& ranks, const std::filesystem::path& path,
            const Progress& progress = {}) {
  return MatrixFile(ranks, path, progress).read<Matrix>();
}

/// `read<mpi::Vector<double>>(A.row_parts(), "b.mtx")`.
template <class Matrix>
Matrix read(const Partition& rows, const std::filesystem::path& path,
            const Progress& progress = {}) {
  return MatrixFile(rows.communicator(), path, progress).read<Matrix>(rows);
}

namespace detail {

template <Value T>
void write(const std::filesystem::path& path, const Partition& rows, DenseView<const T> local,
           bool is_vector, const Progress& progress);

}  // namespace detail

/// Writes what sparsa::write would, whole or not at all. The ranks write a plain .mtx side by side;
/// any other goes through the first rank.
template <Value T, Index I>
void write(const std::filesystem::path& path, const CsrView<T, I>& a,
           const Progress& progress = {});

template <class Local>
void write(const std::filesystem::path& path, const Spread<Local>& x,
           const Progress& progress = {}) {
  using T = typename Local::value_type;
  detail::write<T>(path, x.row_parts(), x.local(), std::same_as<Local, sparsa::Vector<T>>,
                   progress);
}

}  // namespace sparsa::mpi
