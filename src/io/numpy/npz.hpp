// The files of scipy.sparse.save_npz: a zip archive with the matrix's arrays, its shape and the
// name of its format, each as a .npy member.
#pragma once

#include <map>
#include <string>

#include "io/numpy/npy.hpp"
#include "io/stored.hpp"

namespace sparsa::io {

class NpzReader {
 public:
  /// Loads every array, since the shape and the value type come last. `member` is the current one.
  NpzReader(Input& input, std::string member, const Progress& progress);

  const FileHeader& header() const { return header_; }

  template <Value T, Index I>
  Stored<T, I> read();

 private:
  NpyArray& array(const std::string& name);
  void read_format();
  void read_shape();

  template <class T>
  Buffer<T> take(const std::string& name);

  template <Value T, Index I, Layout L>
  Compressed<T, I, L> read_compressed();

  template <Value T, Index I>
  Coo<T, I> read_coordinates();

  template <Value T, Index I>
  Coo<T, I> read_blocks();

  template <Value T, Index I>
  Coo<T, I> read_diagonals();

  std::map<std::string, NpyArray> arrays_;
  std::string format_;
  FileHeader header_;
};

/// The members "format" and "shape".
NpyMembers describe_npz(std::string_view format, std::int64_t rows, std::int64_t cols);

template <Value T, Index I>
NpyMembers npz_members(CooView<const T, I> a) {
  NpyMembers members = describe_npz("coo", a.rows(), a.cols());
  members["row"] = npy_bytes(a.row_indices(), {a.nnz()});
  members["col"] = npy_bytes(a.col_indices(), {a.nnz()});
  members["data"] = npy_bytes(a.values(), {a.nnz()});
  return members;
}

template <Value T, Index I, Layout L>
NpyMembers npz_members(CompressedView<const T, I, L> a) {
  NpyMembers members = describe_npz(L == Layout::row_major ? "csr" : "csc", a.rows(), a.cols());
  const std::int64_t offsets = Compressed<T, I, L>::offset_count(a.rows(), a.cols());
  members["indptr"] = npy_bytes(a.offsets(), {offsets});
  members["indices"] = npy_bytes(a.indices(), {a.nnz()});
  members["data"] = npy_bytes(a.values(), {a.nnz()});
  return members;
}

}  // namespace sparsa::io
