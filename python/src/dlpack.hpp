// Dense arrays in and out through DLPack. Streams are left to the package.
#pragma once

#include "array.hpp"
#include "binding.hpp"

namespace sparsa::python {

/// An object with `__dlpack__` and the buffer protocol, which keeps `a` alive.
nb::object exported(nb::pointer_and_handle<Array> a);

void bind_dlpack(nb::module_& module);

}  // namespace sparsa::python
