// Dense arrays: in and out through DLPack, and the library's arithmetic on them.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include <sparsa/operators.hpp>
#include <sparsa/reductions.hpp>

#include "array.hpp"
#include "binding.hpp"

namespace sparsa::python {
namespace {

using namespace nb::literals;

constexpr std::array dlpack_types{nb::dtype<float>(),
                                  nb::dtype<double>(),
                                  nb::dtype<std::complex<float>>(),
                                  nb::dtype<std::complex<double>>(),
                                  nb::dtype<std::int32_t>(),
                                  nb::dtype<std::int64_t>()};

constexpr int dlpack_gpu = SPARSA_FOR_AMD ? nb::device::rocm::value : nb::device::cuda::value;

Device place_of(int kind, int id) {
  using namespace nb::device;
  if (kind == cpu::value || kind == cuda_host::value || kind == rocm_host::value) return {};
  if (kind == dlpack_gpu || (kind == cuda_managed::value && !SPARSA_FOR_AMD))
    return Device::gpu(id);
  throw DeviceError("this build cannot reach an array on DLPack device type " +
                    std::to_string(kind));
}

void check_dimensions(std::size_t count) {
  if (count == 1 || count == 2) return;
  throw InvalidArgument("expected an array of one or two dimensions, not " + std::to_string(count));
}

/// Nothing where kernels cannot use the elements as they lie, so that it takes a copy.
template <class Tensor>
std::optional<Array> view_of(nb::handle source) {
  Tensor tensor;
  if (!nb::try_cast(source, tensor, false)) return std::nullopt;
  check_dimensions(tensor.ndim());
  const auto known = std::ranges::find(dlpack_types, tensor.dtype());
  if (known == dlpack_types.end()) return std::nullopt;
  const auto type = static_cast<Type>(known - dlpack_types.begin());
  const Device device = place_of(tensor.device_type(), tensor.device_id());
  const std::int64_t alignment = bytes_of(type) / (is_complex(type) && !device.is_gpu() ? 2 : 1);
  if (reinterpret_cast<std::uintptr_t>(tensor.data()) % alignment != 0) return std::nullopt;

  Array a = Array::vector(tensor.data(), type, tensor.shape_ptr()[0], device,
                          std::make_shared<const Tensor>(tensor));
  // CuPy gives a negative stride as its bytes, read as unsigned, over the size of an element.
  const auto stride = [&](int axis) {
    const auto bytes = static_cast<std::uint64_t>(tensor.stride(axis)) * bytes_of(type);
    return static_cast<std::int64_t>(bytes) / bytes_of(type);
  };
  a.row_stride = stride(0);
  a.writable = !Tensor::ReadOnly;
  if (tensor.ndim() == 1) return a;
  return a.arranged(a.rows, tensor.shape_ptr()[1], a.row_stride, stride(1));
}

/// An object with `__dlpack__` and the buffer protocol, which keeps `self` alive.
template <class... Access>
nb::object exported(nb::handle self, const Array& a) {
  const std::array<std::size_t, 2> shape{static_cast<std::size_t>(a.rows),
                                         static_cast<std::size_t>(a.cols)};
  const std::array strides{a.row_stride, a.col_stride};
  return nb::ndarray<nb::array_api, Access...>(
             a.data, a.is_vector ? 1 : 2, shape.data(), self, strides.data(),
             dlpack_types[static_cast<int>(a.type)],
             a.device.is_gpu() ? dlpack_gpu : nb::device::cpu::value, std::max(a.device.id(), 0))
      .cast();
}

/// out = alpha * x + beta * y, on the device of `out`.
void combine(Number alpha, const Array& x, Number beta, const Array& y, const Array& out) {
  with_value(out.type, [&]<class T> {
    assign(out.output<T>(), value_of<T>(alpha) * x.to(out.device).input<T>() +
                                value_of<T>(beta) * y.to(out.device).input<T>());
  });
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
      .def(
          "scaled", [](const Array& a, Number factor) { return a.scaled(factor, false); },
          WithoutGil())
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
      .def("export", [](nb::pointer_and_handle<Array> self) {
        return self.p->writable ? exported(self.h, *self.p) : exported<nb::ro>(self.h, *self.p);
      });

  module.attr("default_stream") = SPARSA_FOR_AMD ? 0 : 1;  // As DLPack numbers it.
  module.attr("dlpack_gpu_types") = nb::make_tuple(
      nb::device::cuda::value, nb::device::cuda_managed::value, nb::device::rocm::value);
  module.def("view", view_of<nb::ndarray<nb::ro>>, "source"_a.none());
  module.def("writable_view", view_of<nb::ndarray<>>);
  module.def("empty", empty);
  module.def("combine", combine, WithoutGil());
}

}  // namespace sparsa::python
