// Views of dense matrices and vectors, with any strides.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <type_traits>

#include <sparsa/checks.hpp>
#include <sparsa/device.hpp>
#include <sparsa/expression.hpp>
#include <sparsa/types.hpp>

namespace sparsa {

/// Trivially copyable, so it can be a kernel argument. Element (i, j) is at
/// `data()[i * row_stride() + j * col_stride()]`; strides may be negative, and zero where T is
/// const.
template <class T>
class DenseView : public detail::LazyOperations<DenseView<T>> {
 public:
  using value_type = std::remove_const_t<T>;
  static_assert(Value<value_type>);

  /// Wraps a caller's array on `device`.
  DenseView(std::int64_t rows, std::int64_t cols, T* data, std::int64_t row_stride,
            std::int64_t col_stride, Device device = Device::cpu())
      : DenseView(unchecked, rows, cols, data, row_stride, col_stride, device) {
    detail::check_values<value_type>(data, detail::element_count(rows, cols), device);
    if (!std::is_const_v<T>) detail::check_distinct_elements(rows, cols, row_stride, col_stride);
  }

  /// Wraps a caller's array that has no gaps.
  DenseView(std::int64_t rows, std::int64_t cols, T* data, Device device = Device::cpu(),
            Layout layout = Layout::row_major)
      : DenseView(rows, cols, data, layout == Layout::row_major ? cols : 1,
                  layout == Layout::row_major ? 1 : rows, device) {}

  SPARSA_HOST_DEVICE DenseView(Unchecked, std::int64_t rows, std::int64_t cols, T* data,
                               std::int64_t row_stride, std::int64_t col_stride, Device device)
      : rows_(rows),
        cols_(cols),
        data_(data),
        row_stride_(row_stride),
        col_stride_(col_stride),
        device_(device) {}

  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  SPARSA_HOST_DEVICE DenseView(DenseView<Writable> a)
      : DenseView(unchecked, a.rows(), a.cols(), a.data(), a.row_stride(), a.col_stride(),
                  a.device()) {}

  /// Writes the elements. Assigning a view, as with `std::span`, only changes what is viewed.
  DenseView& operator=(const Expression<value_type>& source) {
    static_assert(!std::is_const_v<T>, "a view of const elements cannot be written");
    detail::evaluate(source, *this);
    return *this;
  }

  SPARSA_HOST_DEVICE std::int64_t rows() const { return rows_; }
  SPARSA_HOST_DEVICE std::int64_t cols() const { return cols_; }
  SPARSA_HOST_DEVICE std::int64_t size() const { return rows_ * cols_; }
  SPARSA_HOST_DEVICE bool empty() const { return size() == 0; }
  SPARSA_HOST_DEVICE T* data() const { return data_; }
  SPARSA_HOST_DEVICE std::int64_t row_stride() const { return row_stride_; }
  SPARSA_HOST_DEVICE std::int64_t col_stride() const { return col_stride_; }
  SPARSA_HOST_DEVICE Device device() const { return device_; }

  /// The order that walks the elements in the shortest steps.
  Layout layout() const {
    const bool by_rows =
        rows_ <= 1 || (cols_ > 1 && std::abs(col_stride_) <= std::abs(row_stride_));
    return by_rows ? Layout::row_major : Layout::col_major;
  }

  /// Unchecked, and for code that runs where the elements are.
  SPARSA_HOST_DEVICE T& operator()(std::int64_t row, std::int64_t col) const {
    return data_[row * row_stride_ + col * col_stride_];
  }

  DenseView view() const { return *this; }

  SPARSA_HOST_DEVICE DenseView transpose() const {
    return {unchecked, cols_, rows_, data_, col_stride_, row_stride_, device_};
  }

  /// The same elements, worked on through another stream of the same place.
  DenseView on(Device device) const {
    detail::check_same_place(device_, device);
    return {unchecked, rows_, cols_, data_, row_stride_, col_stride_, device};
  }

 private:
  std::int64_t rows_;
  std::int64_t cols_;
  T* data_;
  std::int64_t row_stride_;
  std::int64_t col_stride_;
  Device device_;
};

/// A dense view of one column.
template <class T>
class VectorView : public DenseView<T> {
 public:
  /// Wraps a caller's array on `device`.
  VectorView(std::int64_t size, T* data, Device device = Device::cpu())
      : VectorView(size, data, 1, device) {}

  VectorView(std::int64_t size, T* data, std::int64_t stride, Device device = Device::cpu())
      : DenseView<T>(size, 1, data, stride, 1, device) {}

  SPARSA_HOST_DEVICE VectorView(Unchecked, std::int64_t size, T* data, std::int64_t stride,
                                Device device)
      : DenseView<T>(unchecked, size, 1, data, stride, 1, device) {}

  template <std::same_as<std::remove_const_t<T>> Writable>
    requires std::is_const_v<T>
  SPARSA_HOST_DEVICE VectorView(VectorView<Writable> x) : DenseView<T>(x) {}

  VectorView& operator=(const Expression<std::remove_const_t<T>>& source) {
    DenseView<T>::operator=(source);
    return *this;
  }

  SPARSA_HOST_DEVICE std::int64_t stride() const { return this->row_stride(); }

  /// Unchecked, and for code that runs where the elements are.
  SPARSA_HOST_DEVICE T& operator[](std::int64_t i) const { return (*this)(i, 0); }

  VectorView view() const { return *this; }
  auto conjugate() const { return detail::lazy(*this).conjugate(); }

  VectorView on(Device device) const {
    detail::check_same_place(this->device(), device);
    return {unchecked, this->size(), this->data(), stride(), device};
  }
};

}  // namespace sparsa
