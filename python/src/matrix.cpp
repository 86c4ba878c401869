#include "matrix.hpp"

#include <array>
#include <utility>

namespace sparsa::python {
namespace {

/// The format and sizes of `a`, with other arrays and nothing analysed.
Matrix rebuilt(const Matrix& a, Array outer, Array inner, Array values) {
  outer.writable = inner.writable = false;
  auto analysis = std::make_shared<const detail::PatternAnalysis>(outer.device);
  return {a.format,
          a.rows,
          a.cols,
          a.block,
          false,
          std::move(outer),
          std::move(inner),
          std::move(values),
          std::move(analysis),
          nullptr};
}

}  // namespace

template <class View>
Matrix Matrix::viewing(const View& view, const detail::Keeper& owner) {
  const auto array = [&]<class E>(const E* data, std::int64_t size) {
    return Array::vector(data, type_of<E>, size, view.device(), owner);
  };

  Matrix result;
  result.rows = view.rows();
  result.cols = view.cols();
  result.values = array(view.values(), view.nnz());
  result.analysis = {owner, view.analysis()};
  if constexpr (requires { view.block_shape(); }) {
    result.format = Format::bsr;
    result.block = view.block_shape();
  }
  if constexpr (requires { view.offsets(); }) {
    result.outer = array(view.offsets(), view.rows() / result.block.rows + 1);
    result.inner = array(view.indices(), view.nnz() / result.block.size());
  } else {
    result.format = Format::coo;
    result.outer = array(view.row_indices(), view.nnz());
    result.inner = array(view.col_indices(), view.nnz());
  }
  return result;
}

template <class Owner>
Matrix Matrix::adopt(Owner a) {
  const auto kept = std::make_shared<const Owner>(std::move(a));
  Matrix result = viewing(kept->view(), kept);
  result.values.writable = true;
  return result;
}

Matrix Matrix::transpose() const {
  constexpr std::array turned{Format::csc, Format::csr, Format::coo, Format::bsc, Format::bsr};
  Matrix result = *this;
  result.format = turned[static_cast<int>(format)];
  result.block = block.transpose();
  std::swap(result.rows, result.cols);
  if (format == Format::coo) std::swap(result.outer, result.inner);
  return result;
}

Matrix Matrix::conjugate() const {
  Matrix result = *this;
  result.conjugated = is_complex(values.type) && !conjugated;
  return result;
}

Matrix Matrix::copy(Device place) const {
  return rebuilt(*this, outer.copy(place), inner.copy(place),
                 conjugated ? values.scaled(1, true).to(place) : values.copy(place));
}

Array Matrix::plain_values() const {
  if (!conjugated) return values;
  Array result = values.scaled(1, true);
  result.writable = false;
  return result;
}

Matrix Matrix::with_values(const Array& others) const {
  others.require_elements(others.type);
  detail::check_length("values", others.size(), values.size());
  detail::check_same_place(device(), others.device);
  Matrix result = rebuilt(*this, outer, inner, others);
  // The analysis of a prepared matrix leads to copies of its values.
  if (!prepared && others.type == values.type) result.analysis = analysis;
  return result;
}

Matrix Matrix::with_indices(Type type) const {
  with_index(type, [&]<class I> { detail::check_sizes<I>(rows, cols, values.size()); });
  Matrix result = rebuilt(*this, outer.cast(type), inner.cast(type), values);
  result.conjugated = conjugated;
  return result;
}

void Matrix::require_stored_as(Format wanted) const {
  if (format != wanted || conjugated) throw InvalidArgument("out is not a result of this plan");
}

template <Value T, Index I>
detail::SparseOperand<T, I> Matrix::operand() const {
  const I* const first = outer.elements<I>();
  const I* const second = inner.elements<I>();
  const T* const numbers = values.elements<T>();
  const auto as = [&]<class View>(auto... sizes) -> detail::SparseOperand<T, I> {
    return {View(unchecked, rows, cols, sizes..., first, second, numbers, device(), analysis.get()),
            conjugated};
  };
  const std::int64_t count = inner.size();
  switch (format) {
    case Format::csr:
      return as.template operator()<CsrView<const T, I>>(count);
    case Format::csc:
      return as.template operator()<CscView<const T, I>>(count);
    case Format::coo:
      return as.template operator()<CooView<const T, I>>(count);
    case Format::bsr:
      return as.template operator()<BsrView<const T, I>>(block, count);
    default:
      return as.template operator()<BscView<const T, I>>(block, count);
  }
}

#define SPARSA_INSTANTIATE(T, I)                                                      \
  template Matrix Matrix::viewing(const CsrView<const T, I>&, const detail::Keeper&); \
  template Matrix Matrix::viewing(const BsrView<const T, I>&, const detail::Keeper&); \
  template Matrix Matrix::adopt(Csr<T, I>);                                           \
  template Matrix Matrix::adopt(Bsr<T, I>);                                           \
  template Matrix Matrix::adopt(Coo<T, I>);                                           \
  template detail::SparseOperand<T, I> Matrix::operand() const;
#define SPARSA_INSTANTIATE_VALUE(T) \
  SPARSA_INSTANTIATE(T, std::int32_t) SPARSA_INSTANTIATE(T, std::int64_t)
SPARSA_INSTANTIATE_VALUE(float)
SPARSA_INSTANTIATE_VALUE(double)
SPARSA_INSTANTIATE_VALUE(std::complex<float>)
SPARSA_INSTANTIATE_VALUE(std::complex<double>)

}  // namespace sparsa::python
