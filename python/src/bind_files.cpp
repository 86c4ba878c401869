// Reading and writing files.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>

#include <algorithm>

#include <sparsa/io.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;

std::variant<Matrix, Array> read_file(const Path& path, std::optional<Type> wanted) {
  MatrixFile file(path, SignalCheck());
  const FileHeader header = file.header();
  const Type value =
      wanted.value_or(header.field == Field::complex ? Type::complex128 : Type::float64);
  if (header.dense) {
    return with_value(value, [&]<class T> {
      return header.vector ? Array::adopt(file.read<Vector<T>>())
                           : Array::adopt(file.read<Dense<T>>());
    });
  }
  const int copies = header.symmetry == Symmetry::general ? 1 : 2;
  const bool wide =
      std::max({header.rows, header.cols}) > INT32_MAX || header.entries > INT32_MAX / copies;
  return with_types(value, wide ? Type::int64 : Type::int32,
                    [&]<class T, class I> { return Matrix::adopt(file.read<Csr<T, I>>()); });
}

void write_sparse(const Path& path, const Matrix& a) {
  with_types(a, [&]<class T, class I> { detail::write(path, a.operand<T, I>(), SignalCheck()); });
}

void write_dense(const Path& path, const Array& a) {
  with_value(a.type,
             [&]<class T> { detail::write(path, a.input<T>(), a.is_vector, SignalCheck()); });
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("read", read_file, "path"_a, "dtype"_a.none(), WithoutGil());
  module.def("write", write_sparse, WithoutGil());
  module.def("write", write_dense, WithoutGil());
}

}  // namespace sparsa::python
