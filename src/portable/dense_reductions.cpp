#include "portable/dense_reductions.hpp"

#include "core/strides.hpp"
#include "portable/sum_of_squares.hpp"
#include "portable/target.hpp"

namespace sparsa::portable {

/// The elements of a matrix, numbered in the order in which they are stored.
template <class V>
struct Sequence {
  Strided<const V> lines;
  std::int64_t length;

  SPARSA_HOST_DEVICE V operator[](std::int64_t k) const {
    return k < length ? lines(0, k) : lines(k / length, k % length);
  }
};

template <class Backend, Value T>
Sequence<Native<Backend, T>> sequence(Backend backend, DenseView<const T> a) {
  if (a.layout() == Layout::col_major) a = a.transpose();
  return {strided(backend, a), is_packed(a, Layout::row_major) ? a.size() : a.cols()};
}

template <class Backend, Value T>
double norm(Backend backend, DenseView<const T> a) {
  const auto elements = sequence(backend, a);
  const SumOfSquares squares =
      reduce(backend, a.size(), SumOfSquares{}, Plus{}, [=] SPARSA_KERNEL(std::int64_t k) {
        const auto z = elements[k];
        const SumOfSquares of_real = SumOfSquares::of(real(z));
        return ComplexValue<T> ? of_real + SumOfSquares::of(imag(z)) : of_real;
      });
  return squares.root();
}

template <class Backend, Value T>
T sum(Backend backend, DenseView<const T> a) {
  using Wide = std::conditional_t<ComplexValue<T>, Complex<double>, double>;
  const auto elements = sequence(backend, a);
  const Wide total = reduce(backend, a.size(), Wide{}, Plus{},
                            [=] SPARSA_KERNEL(std::int64_t k) -> Wide { return elements[k]; });
  return static_cast<Native<Backend, T>>(total);
}

#define SPARSA_INSTANTIATE(T)                       \
  template double norm(Target, DenseView<const T>); \
  template T sum(Target, DenseView<const T>);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
