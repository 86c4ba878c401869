// Values and matrices as kernels see them. `std::complex` does not work on a GPU and is slow on the
// CPU, so kernels compute with `Complex`, which has the same layout.
#pragma once

#include <bit>
#include <complex>
#include <type_traits>

#include <sparsa/complex.hpp>
#include <sparsa/compressed_view.hpp>
#include <sparsa/dense_view.hpp>

namespace sparsa {
namespace detail {

template <class Backend, class T>
struct NativeType : std::type_identity<T> {};

template <class Backend, class R>
struct NativeType<Backend, std::complex<R>>
    : std::type_identity<typename Backend::template Complex<R>> {};

template <class Backend, class T>
struct NativeType<Backend, const T> : std::add_const<typename NativeType<Backend, T>::type> {};

}  // namespace detail

template <class Backend, class T>
using Native = typename detail::NativeType<Backend, T>::type;

template <class Backend, class T>
Native<Backend, T>* native(Backend, T* values) {
  return reinterpret_cast<Native<Backend, T>*>(values);
}

template <class Backend, Value T>
Native<Backend, T> native(Backend, T value) {
  if constexpr (ComplexValue<T>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

/// The index arrays of a CSR matrix: all that pattern work needs, whatever the value type.
template <Index I>
struct Pattern {
  I rows;
  I cols;
  I nnz;
  const I* offsets;
  const I* indices;

  SPARSA_HOST_DEVICE I length(I row) const { return offsets[row + 1] - offsets[row]; }
};

template <class V, Index I>
struct NativeCsr : Pattern<I> {
  const V* values;
};

template <class T, Index I>
Pattern<I> pattern(CsrView<T, I> a) {
  return {static_cast<I>(a.rows()), static_cast<I>(a.cols()), static_cast<I>(a.nnz()), a.offsets(),
          a.indices()};
}

template <class Backend, Value T, Index I>
NativeCsr<Native<Backend, T>, I> native(Backend backend, CsrView<const T, I> a) {
  return {pattern(a), native(backend, a.values())};
}

/// The elements of a dense matrix whose shape is known from elsewhere. V may be const.
template <class V>
struct Strided {
  V* data;
  std::int64_t row_stride;
  std::int64_t col_stride;

  SPARSA_HOST_DEVICE V& operator()(std::int64_t row, std::int64_t col) const {
    return data[row * row_stride + col * col_stride];
  }
};

template <class Backend, class T>
Strided<Native<Backend, T>> strided(Backend backend, DenseView<T> a) {
  return {native(backend, a.data()), a.row_stride(), a.col_stride()};
}

}  // namespace sparsa
