// Prepared matrices. Each is a Matrix that views the snapshot, so every call takes one.

#include <sparsa/prepared.hpp>

#include "binding.hpp"
#include "matrix.hpp"

namespace sparsa::python {
namespace {

Matrix prepare(const Matrix& a) {
  return with_types(a, [&]<class T, class I> {
    const auto kept = std::make_shared<Prepared<T, I>>(a.operand<T, I>());
    const auto stored = detail::operand(*kept).stored;
    const auto* const blocks = std::get_if<BsrView<const T, I>>(&stored);
    Matrix result = blocks != nullptr
                        ? Matrix::viewing(*blocks, kept)
                        : Matrix::viewing(std::get<CsrView<const T, I>>(stored), kept);
    result.prepared = kept;
    return result;
  });
}

template <Value T, Index I>
Prepared<T, I>& snapshot_of(const Matrix& p) {
  if (!p.prepared) throw InvalidArgument("the matrix is not prepared");
  return *static_cast<Prepared<T, I>*>(p.prepared.get());
}

/// `p` may be a transposed or conjugated view of the snapshot, and `a` then is too.
void refresh(const Matrix& p, Matrix a) {
  if (p.format == Format::csc || p.format == Format::bsc) a = a.transpose();
  if (p.conjugated) a = a.conjugate();
  with_types(p, [&]<class T, class I> { snapshot_of<T, I>(p).refresh(Typed<T, I>(a)); });
}

std::size_t prepared_bytes(const Matrix& p) {
  return with_types(p, [&]<class T, class I> { return snapshot_of<T, I>(p).memory_bytes(); });
}

}  // namespace

void bind_prepared(nb::module_& module) {
  module.def("prepare", prepare, WithoutGil());
  module.def("refresh", refresh, WithoutGil());
  module.def("prepared_bytes", prepared_bytes, WithoutGil());
}

}  // namespace sparsa::python
