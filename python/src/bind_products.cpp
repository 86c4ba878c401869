// Products and sums, and plans for products.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <functional>

#include <sparsa/add.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/plan.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

/// y = alpha * a * x + beta * y, where `a` is.
void multiply(Number alpha, const Matrix& a, const Array& x, Number beta, const Array& y) {
  const Array factor = x.to(a.device());
  y.write_on(a.device(), beta != 0.0, [&](const Array& target) {
    with_types(a, [&]<class T, class I> {
      detail::multiply(value_of<T>(alpha), a.operand<T, I>(), factor.input<T>(), value_of<T>(beta),
                       target.output<T>());
    });
  });
}

bool fits(const Matrix& a, const Array& x) { return x.type == a.values.type && x.rows == a.cols; }

/// a * x, or nothing if `x` does not fit as it is.
std::optional<Array> times(const Matrix& a, const Array& x) {
  if (!fits(a, x)) return std::nullopt;
  Array y = Array::uninitialized(a.rows, x.cols, x.is_vector, x.type, x.device, x.layout());
  multiply(1, a, x, 0, y);
  return y;
}

/// That of a * x, or None unless `x` fits as it is and the result is to be stored by rows.
nb::object product_shape(const Matrix& a, const Array& x) {
  if (!fits(a, x) || (x.cols != 1 && x.col_stride != 1)) return nb::none();
  return x.is_vector ? nb::make_tuple(a.rows) : nb::make_tuple(a.rows, x.cols);
}

/// Calls a lambda `[&]<class Result>(auto a, auto b) {...}` with the operands of a product.
template <class Body>
auto with_factors(const Matrix& a, const Matrix& b, Body body) {
  return with_types(a, [&]<class T, class I> {
    return a.has_blocks() && b.has_blocks()
               ? body.template operator()<Bsr<T, I>>(a.operand<T, I>(), b.operand<T, I>())
               : body.template operator()<Csr<T, I>>(a.operand<T, I>(), b.operand<T, I>());
  });
}

Matrix product(const Matrix& a, const Matrix& b, Number alpha) {
  return with_factors(a, b, [&]<class Result>(const auto& left, const auto& right) {
    return Matrix::adopt(
        detail::product<Result>(value_of<typename Result::value_type>(alpha), left, right));
  });
}

Matrix product_on(const Matrix& a, const Matrix& b, Device device) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(
        detail::multiply(device, a.operand<T, I>(), b.operand<T, I>(), SignalCheck()));
  });
}

Matrix galerkin_product(const Matrix& a, const Matrix& p) {
  return with_factors(a, p, []<class Result>(const auto& left, const auto& right) {
    return Matrix::adopt(detail::galerkin_product<Result>(left, right));
  });
}

std::int64_t product_nnz(const Matrix& a, const Matrix& b) {
  return with_types(a, [&]<class T, class I> {
    return detail::product_nnz(a.operand<T, I>(), b.operand<T, I>());
  });
}

Matrix add(const Matrix& a, const Matrix& b, Number alpha, Number beta) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(
        detail::add(value_of<T>(alpha), a.operand<T, I>(), value_of<T>(beta), b.operand<T, I>()));
  });
}

Matrix hadamard(const Matrix& a, const Matrix& b) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(detail::hadamard(a.operand<T, I>(), b.operand<T, I>()));
  });
}

/// A Plan of any result type.
struct AnyPlan : PlanSizes {
  std::function<Matrix(const Matrix&, const Matrix&)> create;
  std::function<void(const Matrix&, const Matrix&, const Matrix&)> refill;
};

template <class Result>
AnyPlan erase_type(const Plan<Result>& plan) {
  using T = typename Result::value_type;
  using I = typename Result::index_type;
  const auto create = [plan](const Matrix& a, const Matrix& b) {
    return Matrix::adopt(plan.multiply(Typed<T, I>(a), Typed<T, I>(b)));
  };
  const auto refill = [plan](const Matrix& a, const Matrix& b, const Matrix& c) {
    plan.multiply(Typed<T, I>(a), Typed<T, I>(b), c.output<Result>());
  };
  return {PlanSizes(plan), create, refill};
}

AnyPlan plan(const Matrix& a, const Matrix& b, bool galerkin) {
  const auto planned = galerkin ? detail::Planned::galerkin_product : detail::Planned::product;
  return with_factors(a, b, [&]<class Result>(const auto& left, const auto& right) {
    return erase_type(Plan<Result>(planned, left, right));
  });
}

}  // namespace

void bind_products(nb::module_& module) {
  module.def("multiply", multiply, WithoutGil());
  module.def("times", times, WithoutGil());
  module.def("product_shape", product_shape);
  module.def("product", product, nb::arg("a"), nb::arg("b"), nb::arg("alpha") = Number(1),
             WithoutGil());
  module.def("product_on", product_on, WithoutGil());
  module.def("galerkin_product", galerkin_product, WithoutGil());
  module.def("product_nnz", product_nnz, WithoutGil());
  module.def("add", add, WithoutGil());
  module.def("hadamard", hadamard, WithoutGil());
  module.def("plan", plan, WithoutGil());

  nb::class_<PlanSizes>(module, "PlanSizes")
      .def_ro("shape", &PlanSizes::shape)
      .def_ro("nnz", &PlanSizes::nnz)
      .def_ro("nbytes", &PlanSizes::bytes);
  nb::class_<AnyPlan, PlanSizes>(module, "Plan")
      .def(
          "create",
          [](const AnyPlan& self, const Matrix& a, const Matrix& b) { return self.create(a, b); },
          WithoutGil())
      .def(
          "refill",
          [](const AnyPlan& self, const Matrix& a, const Matrix& b, const Matrix& c) {
            self.refill(a, b, c);
          },
          WithoutGil());
}

}  // namespace sparsa::python
