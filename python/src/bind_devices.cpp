// Devices and threads. All GPU work of the package is on the default stream.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <omp.h>

#include <charconv>
#include <string>

#include <sparsa/device.hpp>

#include "binding.hpp"

namespace sparsa::python {
namespace {

using namespace nb::literals;

Device named(const std::string& name) {
  if (name == "auto") return Device::best();
  if (name == "cpu") return Device::cpu();
  if (name == "gpu") return Device::gpu(Device::best().id());
  if (name.starts_with("gpu:")) {
    int id = 0;
    const char* const last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + 4, last, id);
    if (error == std::errc() && end == last) return Device::gpu(id);
  }
  throw InvalidArgument("a device is 'auto', 'cpu', 'gpu' or 'gpu:N', not '" + name + "'");
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "The CPU or one GPU. It is equal to its name.")
      .def(
          "__init__", [](Device* self, const std::string& name) { new (self) Device(named(name)); },
          "name"_a = "auto",
          "'cpu', 'gpu' (the current one), 'gpu:N', or 'auto': a GPU if there is one.")
      .def(
          "__eq__", [](Device a, Device b) { return a == b; }, nb::is_operator())
      .def(
          "__eq__", [](Device a, const std::string& b) { return a.name() == b; }, nb::is_operator())
      .def("__hash__", [](Device a) { return nb::hash(nb::cast(a.name())); })
      .def("__str__", &Device::name)
      .def("__repr__", [](Device a) { return "Device('" + a.name() + "')"; })
      .def("__reduce__",
           [](Device a) { return nb::make_tuple(nb::type<Device>(), nb::make_tuple(a.name())); })
      .def_prop_ro("is_gpu", &Device::is_gpu)
      .def_prop_ro("id", &Device::id, "The number of the GPU; -1 for the CPU.")
      .def_prop_ro("model", &Device::model, "The make of the processor.")
      .def_prop_ro("total_memory", &Device::total_memory, "In bytes.")
      .def_prop_ro("available_memory", &Device::available_memory,
                   "The bytes that new matrices can still take.")
      .def_prop_ro(
          "memory_in_use", [](Device a) { return a.memory_usage().in_use; },
          "The bytes that sparsa's matrices and arrays take here.")
      .def(
          "set_memory_limit",
          [](Device a, std::optional<std::size_t> limit) {
            a.set_memory_limit(limit.value_or(SIZE_MAX));
          },
          "limit"_a.none(), "Past this many bytes in use, raise MemoryError. None lifts the limit.")
      .def("release_memory", &Device::release_memory, WithoutGil(),
           "Hand pooled memory back to the system, for other libraries to use.")
      .def("synchronize", &Device::synchronize, WithoutGil(), "Wait for the work queued here.");

  module.def("gpu_count", gpu_count, "The number of GPUs that sparsa can use.");
  module.def("why_no_gpu", why_no_gpu, "Why gpu_count() is zero; empty if it is not.");
  module.def("cpu_threads", cpu_threads, "The threads that CPU work from this thread uses.");
  module.def("set_cpu_threads", set_cpu_threads, "count"_a,
             "Set the threads that CPU work from this thread uses.");
  module.def("end_idle_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}

}  // namespace sparsa::python
