// Runs one product with a dense operand, and compares it with plain loops and with Eigen.
#pragma once

#include <array>
#include <cstdint>

#include <sparsa/blocked_view.hpp>

#include "support/reference.hpp"

namespace sparsa::test {

enum class Format : std::uint8_t { csr, csc, coo, bsr, bsc };
enum class Op : std::uint8_t { none, transpose, adjoint, conjugate };
enum class Storage : std::uint8_t { row_major, col_major, padded_rows, scattered, reversed };
enum class Types : std::uint8_t { double_only, each_value, each_pair };

inline constexpr std::array all_formats{Format::csr, Format::csc, Format::coo, Format::bsr,
                                        Format::bsc};
inline constexpr std::array all_ops{Op::none, Op::transpose, Op::adjoint, Op::conjugate};
inline constexpr std::array all_storages{Storage::row_major, Storage::col_major,
                                         Storage::padded_rows, Storage::scattered,
                                         Storage::reversed};

struct Multiplication {
  Format format = Format::csr;
  BlockShape block{};
  bool borrowed = false;  ///< A is a view with no owner behind it.
  bool prepared = false;
  Op op = Op::none;
  bool sparse_on_right = false;
  /// Of X; or its rows, where the sparse matrix is on the right.
  std::int64_t columns = 1;
  Storage x = Storage::row_major;
  Storage y = Storage::row_major;
  Scalar alpha{1.5, -0.5};
  Scalar beta = 0;  ///< Where it is zero, Y starts as NaN.
  Types types = Types::double_only;
};

/// Also checks that a second call gives the same bits, and that the gaps in Y stay untouched.
void check_multiply(const Reference& a, const Multiplication& how, Device device);

}  // namespace sparsa::test
