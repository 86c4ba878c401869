// From sparsa's exceptions to Python's.

#include <cerrno>
#include <string_view>
#include <system_error>

#include "binding.hpp"

namespace sparsa::python {
namespace {

/// A message may hold a file's name, which need not be UTF-8.
nb::object message(const Error& error) {
  return nb::steal(PyUnicode_DecodeFSDefault(error.what()));
}

void raise(nb::handle kind, const Error& error) {
  PyErr_SetObject(kind.ptr(), message(error).ptr());
}

/// Given the system's code, OSError turns into FileNotFoundError and its like.
void raise_file_error(const FileError& error) {
  for (const int code : {ENOENT, EACCES, EISDIR, ENOTDIR, ENOSPC, EROFS}) {
    if (std::string_view(error.what()).ends_with(std::generic_category().message(code))) {
      return PyErr_SetObject(PyExc_OSError, nb::make_tuple(code, message(error)).ptr());
    }
  }
  raise(PyExc_OSError, error);
}

nb::handle index_overflow;
nb::handle device_error;

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const IndexOverflow& error) {
    raise(index_overflow, error);
  } catch (const DeviceError& error) {
    raise(device_error, error);
  } catch (const OutOfMemory& error) {
    raise(PyExc_MemoryError, error);
  } catch (const FileError& error) {
    raise_file_error(error);
  } catch (const WrongType& error) {
    raise(PyExc_TypeError, error);
  } catch (const Error& error) {
    raise(PyExc_ValueError, error);
  }
}

}  // namespace

void bind_errors(nb::module_& module) {
  index_overflow = PyErr_NewException("sparsa._core.IndexOverflow", PyExc_ValueError, nullptr);
  device_error = PyErr_NewExceptionWithDoc("sparsa.DeviceError",
                                           "A GPU is absent, or its runtime reports a failure.",
                                           PyExc_OSError, nullptr);
  module.attr("IndexOverflow") = index_overflow;
  module.attr("DeviceError") = device_error;
  nb::register_exception_translator(translate);
}

}  // namespace sparsa::python
