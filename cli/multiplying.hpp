// All of `multiply` that does not depend on where the matrices are: the factors' shapes and roles,
// the size of the job, and the report.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <sparsa/io.hpp>

#include "arguments.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace sparsa::cli {

/// One side of the product: a file, and what is done to its matrix.
struct Factor {
  enum Side : std::uint8_t { left, right };

  FileHeader file;
  Op asked = Op::none;
  Side side = left;

  /// As in NumPy, a vector is a row on the left and a column on the right.
  bool is_vector() const { return file.dense && file.vector; }
  bool transposed() const { return is_vector() ? side == left : asked != Op::none; }
  Op op() const {
    if (!transposed()) return Op::none;
    return asked == Op::adjoint ? Op::adjoint : Op::transpose;
  }

  std::int64_t rows() const { return transposed() ? file.cols : file.rows; }
  std::int64_t cols() const { return transposed() ? file.rows : file.cols; }

  /// Does to a dense factor's elements, on the host, all that is asked but to transpose them.
  template <Value T>
  void conjugate(T* elements, std::int64_t count) const {
    if constexpr (ComplexValue<T>) {
      if (asked != Op::adjoint) return;
      std::transform(elements, elements + count, elements, [](T z) { return std::conj(z); });
    }
  }
};

/// Whether B has to be read, and is not A again.
inline bool has_two_files(const Multiply& job) { return !job.b.empty() && job.b != job.a; }

/// The entries of the factors and of the result, and the scalar multiplications between them.
struct ProductSizes {
  std::int64_t left;
  std::int64_t right;
  std::int64_t result;
  std::int64_t products;
};

struct Factors {
  /// Throws InvalidArgument if they cannot be multiplied.
  Factors(const Multiply& job, const FileHeader& a, const FileHeader& b);

  bool are_sparse() const { return !left.file.dense && !right.file.dense; }
  /// Of two dense factors, the left one is made sparse.
  const Factor& sparse() const { return right.file.dense ? left : right; }
  const Factor& dense() const { return right.file.dense ? right : left; }
  bool give_vector() const { return left.is_vector() || right.is_vector(); }

  /// Where one is dense, and the other has so many entries.
  ProductSizes mixed_sizes(std::int64_t nnz) const;
  /// In entries of `entry_bytes`. A result of no entries stands for one of unknown size.
  Workload workload(const ProductSizes& sizes, std::size_t entry_bytes) const;
  void add_to(Report& report, const ProductSizes& sizes) const;

  Factor left;
  Factor right;
  bool are_one_matrix;
  bool product_is_written;
};

}  // namespace sparsa::cli
