// The arrays of an operand, whatever its format.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <sparsa/operand.hpp>

namespace sparsa::detail {

/// How a matrix is stored, apart from its arrays.
struct Storage {
  std::size_t format;  ///< The alternative of `SparseOperand::stored`.
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t nnz;
  BlockShape shape;

  friend bool operator==(const Storage&, const Storage&) = default;
};

/// Everything of an operand but its values.
template <Index I>
struct StoredPattern {
  Storage storage;
  /// Offsets and indices, or the rows and columns of triplets.
  std::array<std::span<const I>, 2> arrays;
  Device device;
  const PatternAnalysis* owner;
};

template <Value T, Index I>
StoredPattern<I> stored_pattern(const SparseOperand<T, I>& a) {
  const auto describe = [&]<class View>(const View& view) {
    StoredPattern<I> result{{a.stored.index(), view.rows(), view.cols(), view.nnz(), {}},
                            {},
                            view.device(),
                            view.analysis()};
    BlockShape& shape = result.storage.shape;
    if constexpr (requires { view.block_shape(); }) shape = view.block_shape();
    const auto entries = static_cast<std::size_t>(view.nnz() / shape.size());
    if constexpr (requires { view.offsets(); }) {
      const std::size_t segments =
          View::layout == Layout::row_major ? view.rows() / shape.rows : view.cols() / shape.cols;
      result.arrays = {{{view.offsets(), segments + 1}, {view.indices(), entries}}};
    } else {
      result.arrays = {{{view.row_indices(), entries}, {view.col_indices(), entries}}};
    }
    return result;
  };
  return std::visit(describe, a.stored);
}

template <Value T, Index I>
const T* stored_values(const SparseOperand<T, I>& a) {
  return std::visit([](const auto& view) { return view.values(); }, a.stored);
}

}  // namespace sparsa::detail
