// Making sparse matrices from arrays, and conversions between the formats.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include <sparsa/builder.hpp>
#include <sparsa/convert.hpp>
#include <sparsa/norm.hpp>
#include <sparsa/to_blocks.hpp>
#include <sparsa/to_dense.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

using Shape = std::pair<std::int64_t, std::int64_t>;
using BlockSize = std::pair<int, int>;

constexpr std::array<std::string_view, 5> format_names{"csr", "csc", "coo", "bsr", "bsc"};

/// Sorts the rows of a CSR or BSR matrix, and sums their duplicates.
Matrix put_in_order(const Matrix& a) {
  return with_types(a, [&]<class T, class I> {
    const CsrView<const T, I> blocks(unchecked, a.rows / a.block.rows, a.cols / a.block.cols,
                                     a.inner.size(), a.outer.elements<I>(), a.inner.elements<I>(),
                                     a.values.elements<T>(), a.device());
    if (!a.has_blocks()) return Matrix::adopt(detail::canonicalize(blocks));
    const Coo<T, I> places = to_coo(blocks);
    return Matrix::adopt(
        to_bsr(BlockTriplets<T, I>{a.rows, a.cols, a.block, places.nnz(), places.row_indices(),
                                   places.col_indices(), blocks.values(), a.device()}));
  });
}

template <Index I>
detail::IndexOrder validate(const Matrix& a) {
  const I* const outer = a.outer.elements<I>();
  const I* const inner = a.inner.elements<I>();
  const std::int64_t count = a.inner.size();
  detail::check_blocks<I>(a.rows, a.cols, a.block, count);
  detail::check_length("values", a.values.size(), count * a.block.size());
  if (a.format == Format::coo) {
    detail::check_length("row indices", a.outer.size(), count);
    detail::check_coordinates(a.rows, a.cols, count, outer, inner, a.device());
    return detail::IndexOrder::canonical;
  }
  const Layout layout = a.format == Format::csc ? Layout::col_major : Layout::row_major;
  const std::int64_t rows = a.rows / a.block.rows;
  const std::int64_t cols = a.cols / a.block.cols;
  detail::check_length("offsets", a.outer.size(), (layout == Layout::row_major ? rows : cols) + 1);
  return detail::check_compressed(layout, rows, cols, count, outer, inner, a.device(),
                                  detail::IndexOrder::any);
}

/// The copy is what is checked, so that the caller cannot change the arrays after the check.
Matrix from_arrays(std::string_view format, Shape shape, BlockSize block, const Array& outer,
                   const Array& inner, const Array& values, Device device) {
  const auto named = std::ranges::find(format_names, format) - format_names.begin();
  if (named >= static_cast<int>(Format::bsc)) throw InvalidArgument("unknown format");
  values.require_vector(values.type);
  Matrix a = Matrix{static_cast<Format>(named),
                    shape.first,
                    shape.second,
                    {block.first, block.second},
                    false,
                    outer,
                    inner,
                    values,
                    nullptr,
                    nullptr}
                 .copy(device);
  const auto order = with_index(inner.type, [&]<class I> { return validate<I>(a); });
  if (order == detail::IndexOrder::canonical) return a;
  return a.format == Format::csc ? put_in_order(a.transpose()).transpose() : put_in_order(a);
}

Matrix from_dense(const Array& x, Type index) {
  return with_types(x.type, index, [&]<class T, class I> {
    return Matrix::adopt(sparsa::from_dense<Csr<T, I>>(x.input<T>()));
  });
}

void to_dense(const Matrix& a, const Array& out) {
  out.write_on(a.device(), false, [&](const Array& target) {
    with_types(a, [&]<class T, class I> {
      detail::evaluate<T>(detail::densify(T(1), a.operand<T, I>(), {}), target.output<T>());
    });
  });
}

/// out = alpha * a + beta * x.
void add_dense(Number alpha, const Matrix& a, Number beta, const Array& x, const Array& out) {
  out.write_on(a.device(), false, [&](const Array& target) {
    with_types(a, [&]<class T, class I> {
      assign(target.output<T>(), detail::densify(value_of<T>(alpha), a.operand<T, I>(), {}) +
                                     value_of<T>(beta) * x.to(a.device()).input<T>());
    });
  });
}

Matrix to_csr(const Matrix& a) {
  return with_types(
      a, [&]<class T, class I> { return Matrix::adopt(detail::to_csr(a.operand<T, I>())); });
}

Matrix to_coo(const Matrix& a) {
  return with_types(
      a, [&]<class T, class I> { return Matrix::adopt(detail::to_coo(a.operand<T, I>())); });
}

Matrix to_bsr(const Matrix& a, BlockSize block) {
  return with_types(a, [&]<class T, class I> {
    return Matrix::adopt(detail::to_bsr(a.operand<T, I>(), {block.first, block.second}));
  });
}

BlockSize suggest_blocksize(const Matrix& a) {
  const BlockShape shape = with_types(
      a, [&]<class T, class I> { return detail::suggest_block_shape(a.operand<T, I>()); });
  return {shape.rows, shape.cols};
}

double norm(const Matrix& a) {
  return with_types(a, [&]<class T, class I> { return double{detail::norm(a.operand<T, I>())}; });
}

}  // namespace

void bind_formats(nb::module_& module) {
  nb::class_<Matrix>(module, "Matrix")
      .def_prop_ro("format",
                   [](const Matrix& a) { return format_names[static_cast<int>(a.format)]; })
      .def_prop_ro("shape", [](const Matrix& a) { return Shape(a.rows, a.cols); })
      .def_prop_ro("blocksize",
                   [](const Matrix& a) { return BlockSize(a.block.rows, a.block.cols); })
      .def_prop_ro("nnz", [](const Matrix& a) { return a.values.size(); })
      .def_prop_ro("dtype", [](const Matrix& a) { return a.values.type; })
      .def_prop_ro("index_dtype", [](const Matrix& a) { return a.inner.type; })
      .def_prop_ro("device", &Matrix::device)
      .def_ro("conjugated", &Matrix::conjugated)
      .def_ro("outer", &Matrix::outer, nb::rv_policy::copy)
      .def_ro("inner", &Matrix::inner, nb::rv_policy::copy)
      .def_ro("values", &Matrix::values, nb::rv_policy::copy)
      .def("transpose", &Matrix::transpose)
      .def("conjugate", &Matrix::conjugate)
      .def("with_values", &Matrix::with_values)
      .def("with_indices", &Matrix::with_indices, WithoutGil())
      .def("plain_values", &Matrix::plain_values, WithoutGil())
      .def("copy", &Matrix::copy, WithoutGil())
      .def("to_dense", to_dense, WithoutGil())
      .def("to_csr", to_csr, WithoutGil())
      .def("to_coo", to_coo, WithoutGil())
      .def("to_bsr", to_bsr, WithoutGil())
      .def("suggest_blocksize", suggest_blocksize, WithoutGil())
      .def("norm", norm, WithoutGil());
  module.def("from_arrays", from_arrays, WithoutGil());
  module.def("add_dense", add_dense, WithoutGil());
  module.def("from_dense", from_dense, WithoutGil());
}

}  // namespace sparsa::python
