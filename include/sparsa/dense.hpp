// Dense matrices and vectors that own their elements.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <sparsa/buffer.hpp>
#include <sparsa/dense_view.hpp>

namespace sparsa {
namespace detail {

/// Throws OutOfMemory, naming the shape and its size, if the elements do not fit.
template <Value T>
Buffer<T> allocate_dense(std::int64_t rows, std::int64_t cols, Device device);

template <Value T>
void fill(DenseView<T> target, T value);

/// Copies the viewed elements, wherever they are, into an array without gaps on `device`.
template <Value T>
Buffer<T> pack(DenseView<const T> source, Device device, Layout layout);

/// An empty owner, which takes its shape and its device from what is assigned to it.
template <class Matrix>
bool is_unsized(const Matrix& a) {
  return !std::is_trivially_copyable_v<Matrix> && a.empty();
}

}  // namespace detail

/// Move-only, and stored without gaps. Default-constructed and moved-from matrices are 0 x 0, on
/// the CPU.
template <Value T>
class Dense : public detail::LazyOperations<Dense<T>> {
 public:
  using value_type = T;

  Dense() = default;

  Dense(std::int64_t rows, std::int64_t cols, T value = T(), Device device = Device::cpu(),
        Layout layout = Layout::row_major)
      : Dense(uninitialized(rows, cols, device, layout)) {
    detail::fill(view(), value);
  }

  /// All zeros.
  Dense(std::int64_t rows, std::int64_t cols, Device device, Layout layout = Layout::row_major)
      : Dense(rows, cols, T(), device, layout) {}

  /// Adopts `rows * cols` elements in the order of `layout`.
  Dense(std::int64_t rows, std::int64_t cols, Buffer<T> elements, Layout layout = Layout::row_major)
      : rows_(rows), cols_(cols), layout_(layout), elements_(std::move(elements)) {
    detail::check_length("elements", size(), detail::element_count(rows, cols));
  }

  /// A copy on `device` of the viewed matrix.
  Dense(DenseView<const T> a, Device device, Layout layout)
      : Dense(a.rows(), a.cols(), detail::pack(a, device, layout), layout) {}
  Dense(DenseView<const T> a, Device device) : Dense(a, device, a.layout()) {}

  Dense(const Expression<T>& source) : Dense(source, source.device(), source.layout()) {}
  /// Computed on the stream of `device`, which is where the operands are.
  Dense(const Expression<T>& source, Device device, Layout layout)
      : Dense(uninitialized(source.rows(), source.cols(), device, layout)) {
    detail::evaluate(source, view());
  }

  /// For a matrix that is about to be overwritten.
  static Dense uninitialized(std::int64_t rows, std::int64_t cols, Device device = Device::cpu(),
                             Layout layout = Layout::row_major) {
    return {rows, cols, detail::allocate_dense<T>(rows, cols, device), layout};
  }

  Dense(const Dense&) = delete;
  Dense& operator=(const Dense&) = delete;
  Dense(Dense&& other) noexcept { swap(other); }
  Dense& operator=(Dense&& other) noexcept {
    Dense(std::move(other)).swap(*this);
    return *this;
  }
  ~Dense() = default;

  /// Writes in place if the shapes agree, and takes the new shape otherwise. The device and the
  /// layout stay, unless the matrix is empty.
  Dense& operator=(const Expression<T>& source) {
    if (empty()) return *this = Dense(source);
    if (source.rows() != rows_ || source.cols() != cols_) {
      return *this = Dense(source, device(), layout_);
    }
    detail::evaluate(source, view());
    return *this;
  }
  Dense& operator=(DenseView<const T> source) { return *this = detail::lazy(source); }

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  std::int64_t size() const { return elements_.size(); }
  bool empty() const { return elements_.empty(); }
  Layout layout() const { return layout_; }
  std::int64_t row_stride() const { return layout_ == Layout::row_major ? cols_ : 1; }
  std::int64_t col_stride() const { return layout_ == Layout::row_major ? 1 : rows_; }
  T* data() { return elements_.data(); }
  const T* data() const { return elements_.data(); }
  Device device() const { return elements_.device(); }

  DenseView<T> view() { return view_of(data()); }
  DenseView<const T> view() const { return view_of(data()); }
  operator DenseView<T>() & { return view(); }
  operator DenseView<const T>() const& { return view(); }

  auto on(Device device) { return view().on(device); }
  auto on(Device device) const { return view().on(device); }

  Dense to(Device device) const { return {view(), device, layout_}; }
  Dense clone() const { return to(device()); }
  /// The elements on the host, in the order in which they are stored.
  std::vector<T> to_vector() const { return elements_.to_vector(); }

  DenseView<T> transpose() & { return view().transpose(); }
  DenseView<const T> transpose() const& { return view().transpose(); }
  /// A temporary hands its elements to the result, which therefore cannot dangle.
  Dense transpose() && {
    Dense result = std::move(*this);
    std::swap(result.rows_, result.cols_);
    result.layout_ = transposed(result.layout_);
    return result;
  }

  void swap(Dense& other) noexcept {
    std::swap(rows_, other.rows_);
    std::swap(cols_, other.cols_);
    std::swap(layout_, other.layout_);
    elements_.swap(other.elements_);
  }

 private:
  template <class U>
  DenseView<U> view_of(U* elements) const {
    return {unchecked, rows_, cols_, elements, row_stride(), col_stride(), device()};
  }

  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  Layout layout_ = Layout::row_major;
  Buffer<T> elements_;
};

/// A dense matrix of one column. Move-only; default-constructed and moved-from vectors are empty,
/// on the CPU.
template <Value T>
class Vector : public detail::LazyOperations<Vector<T>> {
 public:
  using value_type = T;

  Vector() = default;

  explicit Vector(std::int64_t size, T value = T(), Device device = Device::cpu())
      : Vector(uninitialized(size, device)) {
    detail::fill<T>(view(), value);
  }

  /// All zeros.
  Vector(std::int64_t size, Device device) : Vector(size, T(), device) {}

  /// A copy on `device` of elements on the host.
  explicit Vector(const std::vector<T>& elements, Device device = Device::cpu())
      : elements_(elements, device) {}
  Vector(std::initializer_list<T> elements, Device device = Device::cpu())
      : elements_(std::span(elements), device) {}

  /// A copy on `device` of the viewed vector.
  Vector(VectorView<const T> x, Device device)
      : elements_(detail::pack<T>(x, device, Layout::col_major)) {}

  explicit Vector(Buffer<T> elements) : elements_(std::move(elements)) {}

  /// `source` has one column.
  Vector(const Expression<T>& source) : Vector(source, source.device()) {}
  /// Computed on the stream of `device`, which is where the operands are.
  Vector(const Expression<T>& source, Device device)
      : Vector(uninitialized(source.rows(), device)) {
    detail::evaluate<T>(source, view());
  }

  /// Writes in place if the sizes agree, and takes the new size otherwise. The device stays, unless
  /// the vector is empty.
  Vector& operator=(const Expression<T>& source) {
    if (empty()) return *this = Vector(source);
    if (source.rows() != size()) return *this = Vector(source, device());
    detail::evaluate<T>(source, view());
    return *this;
  }
  Vector& operator=(VectorView<const T> source) { return *this = detail::lazy(source); }

  /// For a vector that is about to be overwritten.
  static Vector uninitialized(std::int64_t size, Device device = Device::cpu()) {
    return Vector(detail::allocate_dense<T>(size, 1, device));
  }

  std::int64_t rows() const { return size(); }
  std::int64_t cols() const { return 1; }
  std::int64_t size() const { return elements_.size(); }
  bool empty() const { return elements_.empty(); }
  T* data() { return elements_.data(); }
  const T* data() const { return elements_.data(); }
  Device device() const { return elements_.device(); }

  VectorView<T> view() { return {unchecked, size(), data(), 1, device()}; }
  VectorView<const T> view() const { return {unchecked, size(), data(), 1, device()}; }
  operator VectorView<T>() & { return view(); }
  operator VectorView<const T>() const& { return view(); }

  auto on(Device device) { return view().on(device); }
  auto on(Device device) const { return view().on(device); }

  Vector to(Device device) const { return {view(), device}; }
  Vector clone() const { return to(device()); }
  std::vector<T> to_vector() const { return elements_.to_vector(); }

  /// A matrix of one row.
  DenseView<const T> transpose() const& { return view().transpose(); }
  Dense<T> transpose() && {
    const std::int64_t count = size();
    return {1, count, std::move(elements_)};
  }

 private:
  Buffer<T> elements_;
};

}  // namespace sparsa
