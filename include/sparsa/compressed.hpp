// Matrices that own their arrays in compressed sparse row (CSR) or column (CSC) form.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <sparsa/buffer.hpp>
#include <sparsa/compressed_view.hpp>
#include <sparsa/pattern_analysis.hpp>

namespace sparsa {

/// Move-only. The pattern is fixed for life and the values are writable. Default-constructed and
/// moved-from matrices are 0 x 0, on the CPU.
template <Value T, Index I, Layout L>
class Compressed : public detail::Conjugable<Compressed<T, I, L>> {
 public:
  using value_type = T;
  using index_type = I;
  static constexpr Layout layout = L;

  Compressed() = default;

  /// A matrix with no entries.
  Compressed(std::int64_t rows, std::int64_t cols, Device device = Device::cpu())
      : Compressed(unchecked, rows, cols, empty_offsets(rows, cols, device), {}, {}) {}

  /// Adopts arrays that are known to be canonical. CompressedBuilder is the checked way.
  Compressed(Unchecked, std::int64_t rows, std::int64_t cols, Buffer<I> offsets, Buffer<I> indices,
             Buffer<T> values)
      : rows_(rows),
        cols_(cols),
        offsets_(std::move(offsets)),
        indices_(std::move(indices)),
        values_(std::move(values)),
        analysis_(std::make_unique<detail::PatternAnalysis>(device())) {}

  /// A copy on `device` of the viewed matrix.
  Compressed(CompressedView<const T, I, L> a, Device device)
      : Compressed(unchecked, a.rows(), a.cols(),
                   {a.offsets(), offset_count(a.rows(), a.cols()), a.device(), device},
                   {a.indices(), a.nnz(), a.device(), device},
                   {a.values(), a.nnz(), a.device(), device}) {}

  Compressed(const Compressed&) = delete;
  Compressed& operator=(const Compressed&) = delete;
  Compressed(Compressed&&) noexcept = default;
  Compressed& operator=(Compressed&&) noexcept = default;
  ~Compressed() = default;

  std::int64_t rows() const { return offsets_.empty() ? 0 : rows_; }
  std::int64_t cols() const { return offsets_.empty() ? 0 : cols_; }
  std::int64_t nnz() const { return indices_.size(); }
  const I* offsets() const { return offsets_.empty() ? &zero_offset : offsets_.data(); }
  const I* indices() const { return indices_.data(); }
  const T* values() const { return values_.data(); }
  T* values() { return values_.data(); }
  Device device() const { return offsets_.device(); }

  CompressedView<T, I, L> view() { return view_with(values()); }
  CompressedView<const T, I, L> view() const { return view_with(values()); }
  operator CompressedView<T, I, L>() & { return view(); }
  operator CompressedView<const T, I, L>() const& { return view(); }

  auto on(Device device) { return view().on(device); }
  auto on(Device device) const { return view().on(device); }

  Compressed to(Device device) const& { return {view(), device}; }
  /// A temporary that is already there is passed on, not copied.
  Compressed to(Device device) && {
    const bool there = device == this->device() && device.stream() == this->device().stream();
    return there ? std::move(*this) : Compressed(view(), device);
  }
  Compressed clone() const { return to(device()); }

  /// A free view: the arrays of a CSR matrix are those of its transpose in CSC.
  CompressedView<const T, I, transposed(L)> transpose() const& { return view().transpose(); }
  /// A temporary hands its arrays to the result, which therefore cannot dangle.
  Compressed<T, I, transposed(L)> transpose() && {
    analysis_.reset();
    return {unchecked, cols_, rows_, std::move(offsets_), std::move(indices_), std::move(values_)};
  }

  static std::int64_t offset_count(std::int64_t rows, std::int64_t cols) {
    return (L == Layout::row_major ? rows : cols) + 1;
  }

 private:
  static constexpr I zero_offset = 0;

  static Buffer<I> empty_offsets(std::int64_t rows, std::int64_t cols, Device device) {
    detail::check_sizes<I>(rows, cols, 0);
    return Buffer<I>::zeros(offset_count(rows, cols), device);
  }

  template <class U>
  CompressedView<U, I, L> view_with(U* data) const {
    return {unchecked, rows(), cols(),   nnz(),          offsets(),
            indices(), data,   device(), analysis_.get()};
  }

  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  Buffer<I> offsets_;
  Buffer<I> indices_;
  Buffer<T> values_;
  std::unique_ptr<detail::PatternAnalysis> analysis_;
};

template <Value T, Index I = std::int32_t>
using Csr = Compressed<T, I, Layout::row_major>;

template <Value T, Index I = std::int32_t>
using Csc = Compressed<T, I, Layout::col_major>;

}  // namespace sparsa
