// The solvers and their preconditioners.

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <string>
#include <tuple>

#include <sparsa/dot.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/solvers.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

using namespace nb::literals;

/// Overwrites its second argument. Both are valid only during the call.
using Apply = std::function<void(Array, Array)>;

/// An operator that Python computes.
struct Callable {
  std::pair<std::int64_t, std::int64_t> shape;
  Device device;
  Apply apply;
  Apply apply_adjoint;
};

using Operator = std::variant<Matrix, Callable>;
using Callback = std::function<bool(std::int64_t, double)>;

template <Value T>
typename LinearOperator<T>::Apply on_vectors(const Apply& apply) {
  if (!apply) return {};
  return [&apply](VectorView<const T> x, VectorView<T> y) {
    const auto array = [](VectorView<const T> v) {
      Array result = Array::vector(v.data(), type_of<T>, v.size(), v.device(), nullptr);
      result.row_stride = v.stride();
      return result;
    };
    apply(array(x), array(y).unlocked());
  };
}

/// Looks for Ctrl-C before each product. A callback would make the host wait for the device.
template <Value T>
auto interruptible(const Matrix& a) {
  return with_index(a.inner.type, [&]<class I>() -> typename LinearOperator<T>::Apply {
    return [matrix = a.operand<T, I>(), check = SignalCheck()](VectorView<const T> x,
                                                               VectorView<T> y) mutable {
      check();
      detail::multiply<T, I>(1, matrix, x, 0, y);
    };
  });
}

template <Value T>
LinearOperator<T> typed(const Operator& given) {
  if (const auto* const a = std::get_if<Matrix>(&given)) {
    return {a->rows, a->cols, a->device(), interruptible<T>(*a),
            interruptible<T>(a->transpose().conjugate())};
  }
  const auto& f = std::get<Callable>(given);
  return {f.shape.first, f.shape.second, f.device, on_vectors<T>(f.apply),
          on_vectors<T>(f.apply_adjoint)};
}

SolveCallback reporting_to(const Callback& callback) {
  if (!callback) return {};
  return [&callback](const SolveProgress& now) { return callback(now.iterations, now.residual); };
}

SolveMethod method_named(const std::string& wanted) {
  using enum SolveMethod;
  for (const SolveMethod method : {cg, gmres, bicgstab, lsqr}) {
    if (wanted == name(method)) return method;
  }
  throw InvalidArgument("there is no method '" + wanted + "'");
}

/// The status, the iterations and the residual.
std::tuple<std::string, std::int64_t, double> solve(
    const std::string& method, const Operator& a, const Array& b, const Array& x,
    std::optional<double> rtol, double atol, std::optional<std::int64_t> max_iterations,
    int restart, const std::optional<Operator>& preconditioner, const Callback& callback) {
  const SolveResult result = with_value(x.type, [&]<class T> {
    SolveOptions<T> options{.atol = atol, .max_iterations = max_iterations, .restart = restart};
    options.rtol = rtol.value_or(options.rtol);
    options.callback = reporting_to(callback);
    if (preconditioner) options.preconditioner = typed<T>(*preconditioner);
    return detail::solve(method_named(method), typed<T>(a), b.input_vector<T>(),
                         x.output_vector<T>(), options);
  });
  return {name(result.status), result.iterations, result.residual};
}

Array with_columns_reversed(Array a) {
  if (a.size() == 0) return a;
  a.data = static_cast<std::byte*>(a.data) + (a.cols - 1) * a.col_stride * bytes_of(a.type);
  a.col_stride = -a.col_stride;
  return a.copy(a.device);
}

/// The status, the iterations, and then the values, residuals and vectors in ascending order.
auto lanczos(const Operator& a, Type type, int count, bool largest, std::optional<double> rtol,
             std::optional<std::int64_t> max_iterations, std::optional<int> basis_size,
             std::uint64_t seed, const Callback& callback) {
  return with_value(type, [&]<class T> {
    EigenOptions<T> options{.count = count,
                            .which = largest ? Which::largest : Which::smallest,
                            .max_iterations = max_iterations,
                            .basis_size = basis_size,
                            .seed = seed,
                            .callback = reporting_to(callback)};
    options.rtol = rtol.value_or(options.rtol);
    Eigenpairs<T> found = detail::lanczos(typed<T>(a), options);
    Array vectors = Array::adopt(std::move(found.vectors));
    if (largest) {
      std::ranges::reverse(found.values);
      std::ranges::reverse(found.residuals);
      vectors = with_columns_reversed(vectors);
    }
    return std::tuple(std::string(name(found.status)), found.iterations, found.values,
                      found.residuals, vectors);
  });
}

Matrix block_jacobi(const Matrix& a, int block_size) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(detail::block_jacobi(a.operand<T, I>(), block_size));
  });
}

Number dot(const Array& x, const Array& y) {
  return with_value(x.type, [&]<class T> {
    return Number(detail::dot(x.input_vector<T>(), y.to(x.device).input_vector<T>()));
  });
}

void axpy(Number alpha, const Array& x, const Array& y) {
  with_value(y.type, [&]<class T> {
    detail::axpy(value_of<T>(alpha), x.to(y.device).input_vector<T>(), y.output_vector<T>());
  });
}

}  // namespace

void bind_solvers(nb::module_& module) {
  nb::class_<Callable>(module, "Callable")
      .def(nb::init<std::pair<std::int64_t, std::int64_t>, Device, Apply, Apply>(), "shape"_a,
           "device"_a, "apply"_a, "apply_adjoint"_a.none());
  module.def("solve", solve, "method"_a, "a"_a, "b"_a, "x"_a, "rtol"_a.none(), "atol"_a,
             "max_iterations"_a.none(), "restart"_a, "preconditioner"_a.none(), "callback"_a.none(),
             WithoutGil());
  module.def("lanczos", lanczos, "a"_a, "dtype"_a, "count"_a, "largest"_a, "rtol"_a.none(),
             "max_iterations"_a.none(), "basis_size"_a.none(), "seed"_a, "callback"_a.none(),
             WithoutGil());
  module.def("block_jacobi", block_jacobi, WithoutGil());
  module.def("dot", dot, WithoutGil());
  module.def("axpy", axpy, WithoutGil());
}

}  // namespace sparsa::python
