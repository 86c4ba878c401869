// What expressions do with the sparse matrix of a `to_dense` term. Work runs on the stream of the
// device or target that is passed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>

#include <sparsa/dense_view.hpp>
#include <sparsa/operand.hpp>

namespace sparsa::detail {

template <Value T>
struct SparseLeaf {
  std::variant<SparseOperand<T, std::int32_t>, SparseOperand<T, std::int64_t>> matrix;
  Keeper keeper;

  void transpose();
  void conjugate();

  bool is_conjugated() const;
  /// Such as "Csr[3 x 4]".
  std::string name() const;
  /// The values as they are stored.
  DenseView<const T> values() const;
  T element(std::int64_t row, std::int64_t col, Device device) const;

  /// The same matrix, with the duplicates of triplets summed.
  SparseLeaf canonical(Device device) const;
  /// target += factor * matrix, which is canonical.
  void add_to(T factor, DenseView<T> target) const;
  /// y = alpha * matrix * x + beta * y; see core/multiply.hpp.
  void multiply_after(const std::function<void()>& earlier, T alpha, DenseView<const T> x, T beta,
                      DenseView<T> y) const;
};

}  // namespace sparsa::detail
