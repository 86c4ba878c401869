// The toolbox. An axis of 0 chooses among rows, and one of 1 among columns.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include <sparsa/toolbox.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

/// Calls a lambda `[&]<class T, class I>(const Operand<T, I>& a) {...}` and adopts its result.
template <class Result, class Body>
Result made_from(const Matrix& a, Body body) {
  return with_types(a, [&]<class T, class I> { return Result::adopt(body(a.operand<T, I>())); });
}

template <Value T, Index I>
using Operand = detail::SparseOperand<T, I>;

Matrix prune(const Matrix& matrix, double threshold) {
  return made_from<Matrix>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Selection<T, I>::prune(a, threshold);
  });
}

Matrix band(const Matrix& matrix, std::int64_t lowest, std::int64_t highest) {
  return made_from<Matrix>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Selection<T, I>::band(a, lowest, highest);
  });
}

Matrix slice(const Matrix& matrix, int axis, std::int64_t first, std::int64_t last) {
  return made_from<Matrix>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    using Take = detail::Selection<T, I>;
    return (axis == 0 ? Take::slice_rows : Take::slice_cols)(a, first, last);
  });
}

template <Index I>
IndexList<I> list_of(const Array& indices) {
  return {indices.elements<I>(), indices.size(), indices.device};
}

Matrix select(const Matrix& matrix, int axis, const Array& chosen) {
  return made_from<Matrix>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    using Take = detail::Selection<T, I>;
    return (axis == 0 ? Take::rows : Take::cols)(a, list_of<I>(chosen));
  });
}

Matrix permute(const Matrix& matrix, const Array& rows, const Array& cols) {
  return made_from<Matrix>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Selection<T, I>::permute(a, list_of<I>(rows), list_of<I>(cols));
  });
}

Matrix scale(const Matrix& matrix, int axis, const Array& factors) {
  return made_from<Matrix>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Rowwise<T, I>::scale(a, axis == 0 ? detail::Axis::rows : detail::Axis::cols,
                                        factors.input_vector<T>());
  });
}

Array row_sums(const Matrix& matrix) {
  return made_from<Array>(matrix, []<class T, class I>(const Operand<T, I>& a) {
    return detail::Rowwise<T, I>::sums(a);
  });
}

Array row_norms(const Matrix& matrix, double order) {
  const Norm norm = order == 1 ? Norm::one : order == 2 ? Norm::two : Norm::infinity;
  return made_from<Array>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Rowwise<T, I>::norms(a, norm);
  });
}

Array diagonal(const Matrix& matrix, std::int64_t offset) {
  return made_from<Array>(matrix, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Rowwise<T, I>::diagonal(a, offset);
  });
}

Matrix identity(std::int64_t size, Type value, Type index, Device device) {
  return with_types(value, index, [&]<class T, class I> {
    return Matrix::adopt(sparsa::identity<T, I>(size, device));
  });
}

Matrix diagonal_matrix(const Array& values, std::int64_t offset, Type index) {
  return with_types(values.type, index, [&]<class T, class I> {
    return Matrix::adopt(sparsa::diagonal_matrix<I>(values.input_vector<T>(), offset));
  });
}

Matrix kron(const Matrix& left, const Matrix& right) {
  return made_from<Matrix>(left, [&]<class T, class I>(const Operand<T, I>& a) {
    return detail::Composition<T, I>::kron(a, right.operand<T, I>());
  });
}

Matrix stack(const std::vector<Matrix>& matrices, int axis) {
  return with_types(matrices.at(0), [&]<class T, class I> {
    std::vector<Operand<T, I>> parts;
    parts.reserve(matrices.size());
    for (const Matrix& a : matrices) parts.push_back(a.operand<T, I>());
    using Join = detail::Composition<T, I>;
    return Matrix::adopt((axis == 0 ? Join::vstack : Join::hstack)(parts));
  });
}

/// An AssemblyPlan of any types.
struct AnyAssembly : PlanSizes {
  std::function<Matrix(const Array&)> create;
  std::function<void(const Array&, const Matrix&)> refill;
};

AnyAssembly plan_assembly(const Matrix& triplets) {
  return with_types(triplets, [&]<class T, class I> {
    const AssemblyPlan<T, I> plan(std::get<CooView<const T, I>>(triplets.operand<T, I>().stored));
    return AnyAssembly{
        PlanSizes(plan),
        [plan](const Array& x) { return Matrix::adopt(plan.assemble(x.input_vector<T>())); },
        [plan](const Array& x, const Matrix& a) {
          plan.assemble(x.input_vector<T>(), a.output<Csr<T, I>>());
        }};
  });
}

}  // namespace

void bind_toolbox(nb::module_& module) {
  module.def("prune", prune, WithoutGil());
  module.def("band", band, WithoutGil());
  module.def("slice", slice, WithoutGil());
  module.def("select", select, WithoutGil());
  module.def("permute", permute, WithoutGil());
  module.def("scale", scale, WithoutGil());
  module.def("row_sums", row_sums, WithoutGil());
  module.def("row_norms", row_norms, WithoutGil());
  module.def("diagonal", diagonal, WithoutGil());
  module.def("identity", identity, WithoutGil());
  module.def("diagonal_matrix", diagonal_matrix, WithoutGil());
  module.def("kron", kron, WithoutGil());
  module.def("stack", stack, WithoutGil());
  module.def("plan_assembly", plan_assembly, WithoutGil());

  nb::class_<AnyAssembly, PlanSizes>(module, "Assembly")
      .def(
          "create", [](const AnyAssembly& self, const Array& x) { return self.create(x); },
          WithoutGil())
      .def(
          "refill",
          [](const AnyAssembly& self, const Array& x, const Matrix& a) { self.refill(x, a); },
          WithoutGil());
}

}  // namespace sparsa::python
