// Parts of a product that is never held whole: the entries within or outside a mask, the largest
// of each row, or samples of a dense product. All are sorted and repeatable.
#pragma once

#include <cstdint>
#include <limits>

#include <sparsa/dense.hpp>
#include <sparsa/spgemm.hpp>

namespace sparsa {

/// The entries of a product that a mask lets through: those where it has an entry, or the others.
enum class Masking : std::uint8_t { within, outside };

namespace detail {

template <Value T, Index I>
struct PartialProducts {
  using Operand = SparseOperand<T, I>;

  static Csr<T, I> masked(const Operand& a, const Operand& b, const Operand& mask, Masking masking);
  static Csr<T, I> top_k(const Operand& a, const Operand& b, std::int64_t k, Real<T> threshold);
  static Csr<T, I> sampled(DenseView<const T> x, DenseView<const T> y, const Operand& mask);
  static void sample(T alpha, DenseView<const T> x, DenseView<const T> y, T beta, CsrView<T, I> c);
};

template <class Matrix>
using PartialProductsOf = PartialProducts<typename Matrix::value_type, typename Matrix::index_type>;

/// Something with a view of the elements: an expression is computed.
template <DenseOperand X>
auto stored(const X& x) {
  if constexpr (Lazy<X>) {
    return Dense<ValueOf<X>>(x);
  } else {
    return x.view();
  }
}

}  // namespace detail

/// The entries of A * B within the pattern of `mask`, or outside it, on A's device and stream. The
/// values of the mask are not used.
template <Sparse A, SparseLike<A> B, SparseLike<A> Mask>
CsrOf<A> masked_product(const A& a, const B& b, const Mask& mask,
                        Masking masking = Masking::within) {
  return detail::PartialProductsOf<A>::masked(detail::operand(a), detail::operand(b),
                                              detail::operand(mask), masking);
}

/// In each row of A * B, the k largest stored entries that are at least `threshold`. Complex values
/// count by their magnitudes, and NaN as infinity. Of equal entries the lower columns win.
template <Sparse A, SparseLike<A> B>
CsrOf<A> top_k_product(const A& a, const B& b, std::int64_t k,
                       Real<typename A::value_type> threshold =
                           -std::numeric_limits<Real<typename A::value_type>>::infinity()) {
  return detail::PartialProductsOf<A>::top_k(detail::operand(a), detail::operand(b), k, threshold);
}

/// The dense product X * Y at the entries of `mask` (SDDMM), on the mask's device and stream. The
/// values of the mask are not used. X is best stored by rows and Y by columns.
template <DenseOperand X, DenseOperand Y, Sparse Mask>
CsrOf<Mask> sampled_product(const X& x, const Y& y, const Mask& mask) {
  return detail::PartialProductsOf<Mask>::sampled(detail::stored(x), detail::stored(y),
                                                  detail::operand(mask));
}

/// C = alpha * X * Y + beta * C at the entries of C, a Csr or a view of one, on C's stream.
template <DenseOperand X, DenseOperand Y, class C>
  requires std::convertible_to<
      C&, CsrView<detail::ValueOf<X>, typename std::remove_cvref_t<C>::index_type>>
void sampled_product(detail::ValueOf<X> alpha, const X& x, const Y& y, detail::ValueOf<X> beta,
                     C&& c) {
  detail::PartialProductsOf<std::remove_cvref_t<C>>::sample(alpha, detail::stored(x),
                                                            detail::stored(y), beta, c);
}

}  // namespace sparsa
