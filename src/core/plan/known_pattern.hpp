// Telling whether a matrix has the pattern that a plan was made for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <sparsa/operand.hpp>

#include "core/native.hpp"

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

/// A copy of a pattern. An owner is compared with it once, because its pattern is fixed for life;
/// borrowed arrays are compared each time. Thread-safe.
template <Index I>
class KnownPattern {
 public:
  explicit KnownPattern(const StoredPattern<I>& a);

  /// Compares on the stream of `a`.
  bool matches(const StoredPattern<I>& a) const;
  /// Takes the caller's word that `a` matches.
  void remember(const StoredPattern<I>& a) const;

  const Storage& storage() const { return storage_; }
  Device device() const { return device_; }
  std::size_t bytes() const { return arrays_[0].bytes() + arrays_[1].bytes(); }

  /// For a pattern that is stored by rows, of scalars or of blocks.
  Pattern<I> by_rows() const;

 private:
  struct Owner {
    std::weak_ptr<const void> identity;
    const I* first_array;  ///< Tells triplets from their transposed view.
  };

  bool remembers(const StoredPattern<I>& a) const;

  Storage storage_;
  Device device_;
  std::array<Buffer<I>, 2> arrays_;
  mutable std::mutex mutex_;
  mutable std::vector<Owner> owners_;
};

}  // namespace sparsa::detail
