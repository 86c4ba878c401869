// Matrices that own their arrays in block sparse row (BSR) or column (BSC) form.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <sparsa/blocked_view.hpp>
#include <sparsa/buffer.hpp>
#include <sparsa/pattern_analysis.hpp>

namespace sparsa {

/// Move-only. The pattern is fixed for life and the values are writable. Default-constructed and
/// moved-from matrices are 0 x 0, on the CPU. `to_bsr` and `to_bsc` make them.
template <Value T, Index I, Layout L>
class Blocked : public detail::Conjugable<Blocked<T, I, L>> {
 public:
  using value_type = T;
  using index_type = I;
  static constexpr Layout layout = L;

  Blocked() = default;

  /// Adopts arrays that are known to be canonical.
  Blocked(Unchecked, std::int64_t rows, std::int64_t cols, BlockShape shape, Buffer<I> offsets,
          Buffer<I> indices, Buffer<T> values)
      : rows_(rows),
        cols_(cols),
        shape_(shape),
        offsets_(std::move(offsets)),
        indices_(std::move(indices)),
        values_(std::move(values)),
        analysis_(std::make_unique<detail::PatternAnalysis>(device())) {}

  /// A copy on `device` of the viewed matrix.
  Blocked(BlockedView<const T, I, L> a, Device device)
      : Blocked(unchecked, a.rows(), a.cols(), a.block_shape(),
                {a.offsets(), (L == Layout::row_major ? a.block_rows() : a.block_cols()) + 1,
                 a.device(), device},
                {a.indices(), a.blocks(), a.device(), device},
                {a.values(), a.nnz(), a.device(), device}) {}

  std::int64_t rows() const { return analysis_ ? rows_ : 0; }
  std::int64_t cols() const { return analysis_ ? cols_ : 0; }
  BlockShape block_shape() const { return shape_; }
  std::int64_t block_rows() const { return view().block_rows(); }
  std::int64_t block_cols() const { return view().block_cols(); }
  std::int64_t blocks() const { return indices_.size(); }
  /// The number of stored values, the zeros inside blocks included.
  std::int64_t nnz() const { return values_.size(); }
  const I* offsets() const { return analysis_ ? offsets_.data() : &zero_offset; }
  const I* indices() const { return indices_.data(); }
  const T* values() const { return values_.data(); }
  T* values() { return values_.data(); }
  Device device() const { return offsets_.device(); }

  BlockedView<T, I, L> view() { return view_with(values()); }
  BlockedView<const T, I, L> view() const { return view_with(values()); }
  operator BlockedView<T, I, L>() & { return view(); }
  operator BlockedView<const T, I, L>() const& { return view(); }

  auto on(Device device) { return view().on(device); }
  auto on(Device device) const { return view().on(device); }

  Blocked to(Device device) const { return {view(), device}; }
  Blocked clone() const { return to(device()); }

  /// A free view: the arrays of a BSR matrix are those of its transpose in BSC.
  BlockedView<const T, I, transposed(L)> transpose() const& { return view().transpose(); }
  /// A temporary hands its arrays to the result, which therefore cannot dangle.
  Blocked<T, I, transposed(L)> transpose() && {
    if (!std::exchange(analysis_, nullptr)) return {};
    return {unchecked,
            cols_,
            rows_,
            shape_.transpose(),
            std::move(offsets_),
            std::move(indices_),
            std::move(values_)};
  }

 private:
  static constexpr I zero_offset = 0;

  template <class U>
  BlockedView<U, I, L> view_with(U* data) const {
    return {unchecked, rows(),    cols(), shape_,   blocks(),
            offsets(), indices(), data,   device(), analysis_.get()};
  }

  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  BlockShape shape_;
  Buffer<I> offsets_;
  Buffer<I> indices_;
  Buffer<T> values_;
  std::unique_ptr<detail::PatternAnalysis> analysis_;
};

template <Value T, Index I = std::int32_t>
using Bsr = Blocked<T, I, Layout::row_major>;

template <Value T, Index I = std::int32_t>
using Bsc = Blocked<T, I, Layout::col_major>;

}  // namespace sparsa
