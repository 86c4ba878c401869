// Filling the arrays of a CSR or CSC matrix in place.
#pragma once

#include <cstdint>
#include <utility>

#include <sparsa/compressed.hpp>

namespace sparsa {
namespace detail {

/// Sorts each row and sums its duplicates.
template <Value T, Index I>
Csr<T, I> canonicalize(CsrView<const T, I> a);

}  // namespace detail

/// Uninitialised arrays on a device, for the caller's loop, copy or kernel to fill.
template <Value T, Index I, Layout L>
class CompressedBuilder {
 public:
  CompressedBuilder(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                    Device device = Device::cpu())
      : rows_(rows), cols_(cols) {
    detail::check_sizes<I>(rows, cols, nnz);
    offsets_ = {Compressed<T, I, L>::offset_count(rows, cols), device};
    indices_ = {nnz, device};
    values_ = {nnz, device};
  }

  /// Adopts arrays that are filled already, all on one device.
  CompressedBuilder(std::int64_t rows, std::int64_t cols, Buffer<I> offsets, Buffer<I> indices,
                    Buffer<T> values)
      : rows_(rows),
        cols_(cols),
        offsets_(std::move(offsets)),
        indices_(std::move(indices)),
        values_(std::move(values)) {
    detail::check_sizes<I>(rows, cols, values_.size());
    detail::check_length("offsets", offsets_.size(), Compressed<T, I, L>::offset_count(rows, cols));
    detail::check_length("indices", indices_.size(), values_.size());
    if (values_.empty()) return;
    detail::check_same_place(device(), indices_.device());
    detail::check_same_place(device(), values_.device());
  }

  I* offsets() { return offsets_.data(); }
  I* indices() { return indices_.data(); }
  T* values() { return values_.data(); }
  Device device() const { return offsets_.device(); }

  /// Validates the arrays and hands them over. Canonical ones are not copied; others are sorted,
  /// and their duplicates summed. After an error the builder still has its arrays.
  Compressed<T, I, L> finish() {
    const auto order = detail::check_compressed(L, rows_, cols_, indices_.size(), offsets(),
                                                indices(), device(), detail::IndexOrder::any);
    if (order == detail::IndexOrder::canonical) return release();
    auto sorted = sorted_copy();
    release();
    return sorted;
  }

 private:
  Compressed<T, I, L> release() {
    return {unchecked, rows_, cols_, std::move(offsets_), std::move(indices_), std::move(values_)};
  }

  Compressed<T, I, L> sorted_copy() {
    const CompressedView<const T, I, L> raw(unchecked, rows_, cols_, indices_.size(), offsets(),
                                            indices(), values(), device());
    if constexpr (L == Layout::row_major) {
      return detail::canonicalize(raw);
    } else {
      return detail::canonicalize(raw.transpose()).transpose();
    }
  }

  std::int64_t rows_;
  std::int64_t cols_;
  Buffer<I> offsets_;
  Buffer<I> indices_;
  Buffer<T> values_;
};

template <Value T, Index I = std::int32_t>
using CsrBuilder = CompressedBuilder<T, I, Layout::row_major>;

template <Value T, Index I = std::int32_t>
using CscBuilder = CompressedBuilder<T, I, Layout::col_major>;

}  // namespace sparsa
