// What the files that define the module `sparsa._core` share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>

#include <chrono>
#include <optional>

#include "types.hpp"

namespace sparsa::python {

namespace nb = nanobind;

/// Lets other Python threads run during a call, which then must not touch a Python object.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Long work calls this often, without the GIL, so that Ctrl-C raises KeyboardInterrupt in it.
class SignalCheck {
 public:
  void operator()(double /*finished*/ = 0);

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

nb::handle numpy_dtype(Type type);
std::optional<Type> type_from(nb::handle dtype) noexcept;

void bind_errors(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_formats(nb::module_& module);
void bind_products(nb::module_& module);
void bind_files(nb::module_& module);
void bind_toolbox(nb::module_& module);
void bind_prepared(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_partial_products(nb::module_& module);

}  // namespace sparsa::python

/// In Python, a Type is a NumPy dtype.
template <>
struct nanobind::detail::type_caster<sparsa::python::Type> {
  NB_TYPE_CASTER(sparsa::python::Type, const_name("numpy.dtype"))

  bool from_python(handle dtype, std::uint32_t, cleanup_list*) noexcept {
    const auto type = sparsa::python::type_from(dtype);
    if (type) value = *type;
    return type.has_value();
  }

  static handle from_cpp(sparsa::python::Type type, rv_policy, cleanup_list*) noexcept {
    return sparsa::python::numpy_dtype(type).inc_ref();
  }
};
