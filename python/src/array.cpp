#include "array.hpp"

#include <string>

namespace sparsa::python {
namespace {

std::string describe_shape(const Array& a) {
  return "(" + std::to_string(a.rows) + (a.is_vector ? "," : ", " + std::to_string(a.cols)) + ")";
}

/// Gives `flat` the shape and the layout of `model`.
Array shaped_like(const Array& model, const Array& flat) {
  if (model.is_vector) return flat;
  return model.layout() == Layout::row_major ? flat.arranged(model.rows, model.cols, model.cols, 1)
                                             : flat.arranged(model.rows, model.cols, 1, model.rows);
}

Array without_gaps(const Array& a) { return a.is_packed(a.layout()) ? a : a.copy(a.device); }

template <Value To, Value From>
Array mapped(detail::ValueMap map, const Array& a) {
  const Array source = without_gaps(a);
  return shaped_like(a, Array::adopt(detail::mapped_values<To>(map, source.input<From>().data(),
                                                               a.size(), a.device)));
}

}  // namespace

void refuse_type(Type found, const char* wanted) {
  throw WrongType(std::string("expected ") + wanted + ", not " + name(found));
}

void check_dimensions(std::size_t count) {
  if (count == 1 || count == 2) return;
  throw InvalidArgument("expected an array of one or two dimensions, not " + std::to_string(count));
}

Array Array::vector(const void* data, Type type, std::int64_t size, Device device,
                    detail::Keeper owner) {
  return {const_cast<void*>(data), type, size, 1, 1, 1, true, false, device, std::move(owner)};
}

Array Array::uninitialized(std::int64_t rows, std::int64_t cols, bool is_vector, Type type,
                           Device device, Layout layout) {
  Array flat =
      is_index(type)
          ? with_index(type,
                       [&]<class I> {
                         return adopt(Buffer<I>(detail::element_count(rows, cols), device));
                       })
          : with_value(type, [&]<class T> {
              return adopt(detail::allocate_dense<T>(rows, cols, device));
            });
  if (is_vector) return flat;
  return layout == Layout::row_major ? flat.arranged(rows, cols, cols, 1)
                                     : flat.arranged(rows, cols, 1, rows);
}

Layout Array::layout() const {
  return DenseView<const float>(unchecked, rows, cols, nullptr, row_stride, col_stride, device)
      .layout();
}

bool Array::is_packed(Layout order) const {
  const bool by_rows = order == Layout::row_major;
  return size() == 0 || ((rows == 1 || row_stride == (by_rows ? cols : 1)) &&
                         (cols == 1 || col_stride == (by_rows ? 1 : rows)));
}

Array Array::unlocked() const {
  Array result = *this;
  result.writable = true;
  return result;
}

Array Array::arranged(std::int64_t new_rows, std::int64_t new_cols, std::int64_t new_row_stride,
                      std::int64_t new_col_stride) const {
  return {data,           type,  new_rows, new_cols, new_row_stride,
          new_col_stride, false, writable, device,   owner};
}

Array Array::transpose() const {
  return is_vector ? *this : arranged(cols, rows, col_stride, row_stride);
}

Array Array::alike(Device place) const {
  return uninitialized(rows, cols, is_vector, type, place, layout());
}

Array Array::copy(Device place) const {
  if (!is_packed(layout())) {
    if (is_index(type)) throw InvalidArgument("an array of indices has to be contiguous");
    return shaped_like(*this, with_value(type, [&]<class T> {
      return adopt(detail::pack(input<T>(), place, layout()));
    }));
  }
  Array result = alike(place);
  detail::copy_bytes(data, device, result.data, place, size() * bytes_of(type));
  return result;
}

Array Array::to(Device place) const { return place == device ? *this : copy(place); }

Array Array::cast(Type other) const {
  if (!is_index(type)) {
    return with_value(type, [&]<class From> {
      return with_value(other,
                        [&]<class To> { return mapped<To, From>(detail::ValueMap::same, *this); });
    });
  }
  return with_index(type, [&]<class From> {
    return with_index(other, [&]<class To> {
      return adopt(detail::cast_indices<To>(elements<From>(), size(), device));
    });
  });
}

Array Array::real_map(detail::ValueMap map) const {
  return with_value(type, [&]<class T> { return mapped<Real<T>, T>(map, *this); });
}

Array Array::reciprocal() const {
  return with_value(type,
                    [&]<class T> { return mapped<T, T>(detail::ValueMap::reciprocal, *this); });
}

Array Array::scaled(Number factor, bool conjugate) const {
  Array result = alike(device);
  with_value(type, [&]<class T> {
    const Expression<T> product = value_of<T>(factor) * input<T>();
    detail::evaluate(conjugate ? product.conjugate() : product, result.output<T>());
  });
  return result;
}

void Array::assign(const Array& source) const {
  require_output(source.type);
  if (rows != source.rows || cols != source.cols) {
    throw InvalidArgument("cannot copy an array of shape " + describe_shape(source) +
                          " to one of shape " + describe_shape(*this));
  }
  const bool may_overlap = device == source.device && !is_index(type);
  if (!may_overlap && is_packed(layout()) && source.is_packed(layout())) {
    return detail::copy_bytes(source.data, source.device, data, device, size() * bytes_of(type));
  }
  with_value(type, [&]<class T> {
    detail::evaluate(detail::lazy(source.to(device).input<T>()), output<T>());
  });
}

void Array::write_on(Device place, bool is_read,
                     const std::function<void(const Array&)>& work) const {
  if (place == device) return work(*this);
  require_output(type);
  const Array stand_in = is_read ? copy(place) : alike(place);
  work(stand_in);
  assign(stand_in);
}

void Array::require_vector(Type wanted) const {
  require_type(type, wanted);
  if (cols != 1) throw InvalidArgument("expected a vector, not shape " + describe_shape(*this));
}

void Array::require_elements(Type wanted) const {
  require_vector(wanted);
  if (!is_packed(Layout::row_major)) throw InvalidArgument("the vector has to be contiguous");
}

void Array::require_output(Type wanted) const {
  require_type(type, wanted);
  if (!writable) throw InvalidArgument("the output array is read-only");
  detail::check_distinct_elements(rows, cols, row_stride, col_stride);
}

}  // namespace sparsa::python
