// The module `sparsa._core`. It takes operands of equal types and calls the library; the package
// around it promotes types and knows the array libraries.

#include "binding.hpp"
#include "dlpack.hpp"

namespace sparsa::python {
namespace {

std::array<nb::handle, type_names.size()> dtypes;

}  // namespace

nb::handle numpy_dtype(Type type) { return dtypes[static_cast<int>(type)]; }

std::optional<Type> type_from(nb::handle dtype) noexcept {
  if (!dtype.type().type().is(dtypes[0].type().type())) return std::nullopt;
  for (std::size_t k = 0; k < dtypes.size(); ++k) {
    if (PyObject_RichCompareBool(dtype.ptr(), dtypes[k].ptr(), Py_EQ) == 1) return Type(k);
  }
  return std::nullopt;
}

// Taking the GIL from a busy thread costs milliseconds, so it is not done at each step.
void SignalCheck::operator()(double) {
  if (std::chrono::steady_clock::now() - last_ < std::chrono::milliseconds(100)) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  last_ = std::chrono::steady_clock::now();
}

}  // namespace sparsa::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace sparsa::python;
  const nb::object dtype = nb::module_::import_("numpy").attr("dtype");
  for (std::size_t k = 0; k < dtypes.size(); ++k) dtypes[k] = dtype(type_names[k]).release();
  nb::set_leak_warnings(false);  // Other libraries may hold an array until the process ends.
  module.attr("version") = SPARSA_VERSION;

  bind_errors(module);
  bind_devices(module);
  bind_arrays(module);
  bind_dlpack(module);
  bind_formats(module);
  bind_products(module);
  bind_files(module);
  bind_toolbox(module);
  bind_prepared(module);
  bind_solvers(module);
  bind_partial_products(module);
}
