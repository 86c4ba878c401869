// A dense vector or matrix of any element type, in sparsa's memory or in another library's.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include <sparsa/dense.hpp>
#include <sparsa/toolbox/entrywise.hpp>

#include "types.hpp"

namespace sparsa::python {

/// An Array has one or two.
void check_dimensions(std::size_t count);

/// Copies share the elements, and keep them alive. A vector is one column.
struct Array {
  void* data = nullptr;
  Type type = Type::float64;
  std::int64_t rows = 0;
  std::int64_t cols = 1;
  std::int64_t row_stride = 1;
  std::int64_t col_stride = 1;
  bool is_vector = true;
  bool writable = false;
  Device device;
  detail::Keeper owner;

  static Array vector(const void* data, Type type, std::int64_t size, Device device,
                      detail::Keeper owner);
  static Array uninitialized(std::int64_t rows, std::int64_t cols, bool is_vector, Type type,
                             Device device, Layout layout);

  /// Takes over a Buffer or a Vector.
  template <class Owner>
  static Array adopt(Owner elements) {
    const auto kept = std::make_shared<Owner>(std::move(elements));
    using T = std::remove_pointer_t<decltype(kept->data())>;
    return vector(kept->data(), type_of<T>, kept->size(), kept->device(), kept).unlocked();
  }

  template <Value T>
  static Array adopt(Dense<T> elements) {
    const DenseView<T> view = elements.view();
    return adopt<Dense<T>>(std::move(elements))
        .arranged(view.rows(), view.cols(), view.row_stride(), view.col_stride());
  }

  std::int64_t size() const { return rows * cols; }
  Layout layout() const;
  bool is_packed(Layout order) const;

  Array unlocked() const;
  Array arranged(std::int64_t new_rows, std::int64_t new_cols, std::int64_t new_row_stride,
                 std::int64_t new_col_stride) const;
  /// A vector stays what it is.
  Array transpose() const;

  /// Uninitialised, with this shape and layout, and no gaps.
  Array alike(Device place) const;
  Array copy(Device place) const;
  /// No copy if the elements are there already.
  Array to(Device place) const;
  /// A copy with other values, or other indices. A real type takes the real part.
  Array cast(Type other) const;
  Array real_map(detail::ValueMap map) const;
  Array reciprocal() const;
  /// A copy of `factor` times these elements, conjugated if asked.
  Array scaled(Number factor, bool conjugate) const;
  /// Copies the elements of `source`, wherever they are, to these.
  void assign(const Array& source) const;

  /// Has `work` write these elements, or a stand-in that is copied back if they are not on `place`.
  void write_on(Device place, bool is_read, const std::function<void(const Array&)>& work) const;

  template <Value T>
  DenseView<const T> input() const {
    require_type(type, type_of<T>);
    return {unchecked, rows, cols, static_cast<const T*>(data), row_stride, col_stride, device};
  }

  template <Value T>
  DenseView<T> output() const {
    require_output(type_of<T>);
    return {unchecked, rows, cols, static_cast<T*>(data), row_stride, col_stride, device};
  }

  /// Of a vector, or of one column.
  template <Value T>
  VectorView<const T> input_vector() const {
    require_vector(type_of<T>);
    return {unchecked, rows, static_cast<const T*>(data), row_stride, device};
  }

  template <Value T>
  VectorView<T> output_vector() const {
    require_vector(type_of<T>);
    return {unchecked, rows, output<T>().data(), row_stride, device};
  }

  /// Of a vector without gaps.
  template <class T>
  const T* elements() const {
    require_elements(type_of<T>);
    return static_cast<const T*>(data);
  }

  void require_vector(Type wanted) const;
  void require_elements(Type wanted) const;
  void require_output(Type wanted) const;
};

}  // namespace sparsa::python
