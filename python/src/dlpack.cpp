#include "dlpack.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <algorithm>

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

/// How DLManagedTensorVersioned begins. nanobind neither checks the version nor flags a copy.
struct VersionedHead {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(VersionedHead*);
  std::uint64_t flags;
};

constexpr std::uint64_t is_copied_flag = 2;

VersionedHead* head_of(nb::handle capsule) {
  constexpr const char* name = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  return static_cast<VersionedHead*>(PyCapsule_GetPointer(capsule.ptr(), name));
}

void mark_as_copied(nb::handle capsule) {
  if (VersionedHead* const head = head_of(capsule)) head->flags |= is_copied_flag;
}

/// Nothing where kernels cannot use the elements as they lie, so that it takes a copy.
template <class Tensor>
std::optional<Array> view_of(nb::handle source) {
  if (const VersionedHead* head = head_of(source); head != nullptr && head->major != 1) {
    throw nb::buffer_error("the array's version of DLPack is not 1");
  }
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

template <class... Access>
nb::object as_tensor(nb::handle self, const Array& a) {
  const std::array<std::size_t, 2> shape{static_cast<std::size_t>(a.rows),
                                         static_cast<std::size_t>(a.cols)};
  const std::array strides{a.row_stride, a.col_stride};
  return nb::ndarray<nb::array_api, Access...>(
             a.size() == 0 ? nullptr : a.data, a.is_vector ? 1 : 2, shape.data(), self,
             strides.data(), dlpack_types[static_cast<int>(a.type)],
             a.device.is_gpu() ? dlpack_gpu : nb::device::cpu::value, std::max(a.device.id(), 0))
      .cast();
}

}  // namespace

nb::object exported(nb::pointer_and_handle<Array> a) {
  return a.p->writable ? as_tensor(a.h, *a.p) : as_tensor<nb::ro>(a.h, *a.p);
}

void bind_dlpack(nb::module_& module) {
  module.attr("default_stream") = SPARSA_FOR_AMD ? 0 : 1;  // As DLPack numbers it.
  module.attr("dlpack_gpu_types") =
      SPARSA_FOR_AMD ? nb::make_tuple(dlpack_gpu)
                     : nb::make_tuple(dlpack_gpu, nb::device::cuda_managed::value);
  module.def("view", view_of<nb::ndarray<nb::ro>>, "source"_a.none());
  module.def("writable_view", view_of<nb::ndarray<>>);
  module.def("mark_as_copied", mark_as_copied);
}

}  // namespace sparsa::python
