// Dense arrays, and the library's arithmetic on them.

#include <nanobind/stl/vector.h>

#include <sparsa/operators.hpp>
#include <sparsa/reductions.hpp>

#include "array.hpp"
#include "binding.hpp"
#include "dlpack.hpp"

namespace sparsa::python {
namespace {

/// out = alpha * x + beta * y, on the device of `out`.
void combine(Number alpha, const Array& x, Number beta, const Array& y, const Array& out) {
  with_value(out.type, [&]<class T> {
    assign(out.output<T>(), value_of<T>(alpha) * x.to(out.device).input<T>() +
                                value_of<T>(beta) * y.to(out.device).input<T>());
  });
}

Array times_elements(const Array& x, const Array& y) {
  Array out = x.alike(x.device);
  with_value(x.type,
             [&]<class T> { assign(out.output<T>(), hadamard(x.input<T>(), y.input<T>())); });
  return out;
}

Array empty(const std::vector<std::int64_t>& shape, Type type, Device device, bool by_columns) {
  check_dimensions(shape.size());
  return Array::uninitialized(shape[0], shape.size() == 1 ? 1 : shape[1], shape.size() == 1, type,
                              device, by_columns ? Layout::col_major : Layout::row_major);
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array")
      .def_prop_ro("shape",
                   [](const Array& a) {
                     return a.is_vector ? nb::make_tuple(a.rows) : nb::make_tuple(a.rows, a.cols);
                   })
      .def_prop_ro("dtype", [](const Array& a) { return a.type; })
      .def_prop_ro("device", [](const Array& a) { return a.device; })
      .def_ro("writable", &Array::writable)
      .def_prop_ro("by_columns", [](const Array& a) { return a.layout() == Layout::col_major; })
      .def_prop_ro("is_packed", [](const Array& a) { return a.is_packed(a.layout()); })
      .def("transpose", &Array::transpose)
      .def("as_row",
           [](const Array& a) {
             a.require_elements(a.type);
             return a.arranged(1, a.rows, a.rows, 1);
           })
      .def("copy", &Array::copy, WithoutGil())
      .def("to", &Array::to, WithoutGil())
      .def("alike", [](const Array& a) { return a.alike(a.device); })
      .def("cast", &Array::cast, WithoutGil())
      .def(
          "real", [](const Array& a) { return a.real_map(detail::ValueMap::same); }, WithoutGil())
      .def(
          "imag", [](const Array& a) { return a.real_map(detail::ValueMap::imaginary_part); },
          WithoutGil())
      .def(
          "abs", [](const Array& a) { return a.real_map(detail::ValueMap::magnitude); },
          WithoutGil())
      .def("reciprocal", &Array::reciprocal, WithoutGil())
      .def(
          "scale",
          [](const Array& a, Number factor) {
            with_value(a.type,
                       [&]<class T> { assign(a.output<T>(), value_of<T>(factor) * a.input<T>()); });
          },
          WithoutGil())
      .def(
          "scaled", [](const Array& a, Number factor) { return a.scaled(factor, false); },
          WithoutGil())
      .def(
          "conjugate", [](const Array& a) { return a.scaled(1, true); }, WithoutGil())
      .def("times", times_elements, WithoutGil())
      .def("assign", &Array::assign, WithoutGil())
      .def(
          "fill",
          [](const Array& a, Number value) {
            with_value(a.type, [&]<class T> { detail::fill(a.output<T>(), value_of<T>(value)); });
          },
          WithoutGil())
      .def(
          "norm",
          [](const Array& a) {
            return with_value(a.type, [&]<class T> { return double{norm(a.input<T>())}; });
          },
          WithoutGil())
      .def(
          "sum",
          [](const Array& a) {
            return with_value(a.type, [&]<class T> { return Number(sum(a.input<T>())); });
          },
          WithoutGil())
      .def("export", exported);

  module.def("empty", empty);
  module.def("combine", combine, WithoutGil());
}

}  // namespace sparsa::python
