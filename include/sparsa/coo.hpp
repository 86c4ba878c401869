// Matrices as (row, column, value) triplets, in any order. Duplicates add.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <sparsa/buffer.hpp>
#include <sparsa/checks.hpp>
#include <sparsa/conjugated.hpp>
#include <sparsa/pattern_analysis.hpp>

namespace sparsa {

/// Trivially copyable, so it can be a kernel argument. T may be const.
template <class T, Index I = std::int32_t>
class CooView : public detail::Conjugable<CooView<T, I>> {
 public:
  using value_type = std::remove_const_t<T>;
  using index_type = I;
  static_assert(Value<value_type>);

  /// Wraps a caller's arrays on `device`, and validates them.
  CooView(std::int64_t rows, std::int64_t cols, std::int64_t nnz, const I* row_indices,
          const I* col_indices, T* values, Device device = Device::cpu())
      : CooView(unchecked, rows, cols, nnz, row_indices, col_indices, values, device) {
    detail::check_coordinates(rows, cols, nnz, row_indices, col_indices, device);
    detail::check_values<value_type>(values, nnz, device);
  }

  SPARSA_HOST_DEVICE CooView(Unchecked, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                             const I* row_indices, const I* col_indices, T* values, Device device,
                             const detail::PatternAnalysis* analysis = nullptr)
      : rows_(rows),
        cols_(cols),
        nnz_(nnz),
        row_indices_(row_indices),
        col_indices_(col_indices),
        values_(values),
        device_(device),
        analysis_(analysis) {}

  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  SPARSA_HOST_DEVICE CooView(CooView<Writable, I> a)
      : CooView(unchecked, a.rows(), a.cols(), a.nnz(), a.row_indices(), a.col_indices(),
                a.values(), a.device(), a.analysis()) {}

  SPARSA_HOST_DEVICE std::int64_t rows() const { return rows_; }
  SPARSA_HOST_DEVICE std::int64_t cols() const { return cols_; }
  /// The number of triplets, duplicates included.
  SPARSA_HOST_DEVICE std::int64_t nnz() const { return nnz_; }
  SPARSA_HOST_DEVICE const I* row_indices() const { return row_indices_; }
  SPARSA_HOST_DEVICE const I* col_indices() const { return col_indices_; }
  SPARSA_HOST_DEVICE T* values() const { return values_; }
  SPARSA_HOST_DEVICE Device device() const { return device_; }
  /// Null for borrowed arrays, which may change between calls.
  SPARSA_HOST_DEVICE const detail::PatternAnalysis* analysis() const { return analysis_; }

  CooView<const T, I> view() const { return *this; }

  CooView transpose() const {
    return {unchecked, cols_, rows_, nnz_, col_indices_, row_indices_, values_, device_, analysis_};
  }

  /// The same arrays, worked on through another stream of the same place.
  CooView on(Device device) const {
    detail::check_same_place(device_, device);
    return {unchecked, rows_, cols_, nnz_, row_indices_, col_indices_, values_, device, analysis_};
  }

 private:
  std::int64_t rows_;
  std::int64_t cols_;
  std::int64_t nnz_;
  const I* row_indices_;
  const I* col_indices_;
  T* values_;
  Device device_;
  const detail::PatternAnalysis* analysis_;
};

/// Move-only. The positions are fixed for life and the values are writable. Default-constructed and
/// moved-from matrices are 0 x 0, on the CPU.
template <Value T, Index I = std::int32_t>
class Coo : public detail::Conjugable<Coo<T, I>> {
 public:
  using value_type = T;
  using index_type = I;

  Coo() = default;

  /// A matrix with no entries.
  Coo(std::int64_t rows, std::int64_t cols, Device device = Device::cpu())
      : Coo(rows, cols, {}, {}, {}, device) {}

  /// Validates triplets on the host and copies them to `device`.
  Coo(std::int64_t rows, std::int64_t cols, const std::vector<I>& row_indices,
      const std::vector<I>& col_indices, const std::vector<T>& values,
      Device device = Device::cpu())
      : Coo(host_view(rows, cols, row_indices, col_indices, values), device) {}

  /// Adopts arrays of equal length whose indices are known to lie within the shape.
  Coo(Unchecked, std::int64_t rows, std::int64_t cols, Buffer<I> row_indices, Buffer<I> col_indices,
      Buffer<T> values)
      : rows_(rows),
        cols_(cols),
        row_indices_(std::move(row_indices)),
        col_indices_(std::move(col_indices)),
        values_(std::move(values)),
        analysis_(std::make_unique<detail::PatternAnalysis>(device())) {}

  /// A copy on `device` of the viewed matrix.
  Coo(CooView<const T, I> a, Device device)
      : Coo(unchecked, a.rows(), a.cols(), {a.row_indices(), a.nnz(), a.device(), device},
            {a.col_indices(), a.nnz(), a.device(), device},
            {a.values(), a.nnz(), a.device(), device}) {}

  Coo(const Coo&) = delete;
  Coo& operator=(const Coo&) = delete;
  Coo(Coo&&) noexcept = default;
  Coo& operator=(Coo&&) noexcept = default;
  ~Coo() = default;

  std::int64_t rows() const { return analysis_ ? rows_ : 0; }
  std::int64_t cols() const { return analysis_ ? cols_ : 0; }
  /// The number of triplets, duplicates included.
  std::int64_t nnz() const { return values_.size(); }
  const I* row_indices() const { return row_indices_.data(); }
  const I* col_indices() const { return col_indices_.data(); }
  const T* values() const { return values_.data(); }
  T* values() { return values_.data(); }
  Device device() const { return values_.device(); }

  CooView<T, I> view() { return view_with(values()); }
  CooView<const T, I> view() const { return view_with(values()); }
  operator CooView<T, I>() & { return view(); }
  operator CooView<const T, I>() const& { return view(); }

  auto on(Device device) { return view().on(device); }
  auto on(Device device) const { return view().on(device); }

  Coo to(Device device) const { return {view(), device}; }
  Coo clone() const { return to(device()); }

  /// A free view, with the two index arrays swapped.
  CooView<const T, I> transpose() const& { return view().transpose(); }
  /// A temporary hands its arrays to the result, which therefore cannot dangle.
  Coo transpose() && {
    Coo result = std::move(*this);
    std::swap(result.rows_, result.cols_);
    result.row_indices_.swap(result.col_indices_);
    return result;
  }

 private:
  static CooView<const T, I> host_view(std::int64_t rows, std::int64_t cols,
                                       const std::vector<I>& row_indices,
                                       const std::vector<I>& col_indices,
                                       const std::vector<T>& values) {
    const std::int64_t nnz = std::ssize(values);
    detail::check_length("row indices", std::ssize(row_indices), nnz);
    detail::check_length("column indices", std::ssize(col_indices), nnz);
    return {rows, cols, nnz, row_indices.data(), col_indices.data(), values.data()};
  }

  template <class U>
  CooView<U, I> view_with(U* data) const {
    return {unchecked,     rows(), cols(),   nnz(),          row_indices(),
            col_indices(), data,   device(), analysis_.get()};
  }

  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  Buffer<I> row_indices_;
  Buffer<I> col_indices_;
  Buffer<T> values_;
  std::unique_ptr<detail::PatternAnalysis> analysis_;
};

}  // namespace sparsa
