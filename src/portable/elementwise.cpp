#include "portable/elementwise.hpp"

#include "portable/target.hpp"

namespace sparsa::portable {

template <class Backend, Value T>
void fill(Backend backend, DenseView<T> target, T value) {
  const auto to = strided(backend, target);
  const auto element = native(backend, value);
  const std::int64_t cols = target.cols();
  for_each(backend, target.size(),
           [=] SPARSA_KERNEL(std::int64_t k) { to(k / cols, k % cols) = element; });
}

template <class Backend, Value T>
void scale(Backend backend, DenseView<T> target, T factor) {
  if (factor == T(0)) return fill(backend, target, T(0));
  if (factor == T(1)) return;
  const auto to = strided(backend, target);
  const auto by = native(backend, factor);
  const std::int64_t cols = target.cols();
  for_each(backend, target.size(),
           [=] SPARSA_KERNEL(std::int64_t k) { to(k / cols, k % cols) *= by; });
}

template <class Backend, Value T>
void copy(Backend backend, DenseView<const T> source, DenseView<T> target) {
  const auto from = strided(backend, source);
  const auto to = strided(backend, target);
  const std::int64_t cols = target.cols();
  for_each(backend, target.size(), [=] SPARSA_KERNEL(std::int64_t k) {
    to(k / cols, k % cols) = from(k / cols, k % cols);
  });
}

#define SPARSA_INSTANTIATE(T)                   \
  template void fill(Target, DenseView<T>, T);  \
  template void scale(Target, DenseView<T>, T); \
  template void copy(Target, DenseView<const T>, DenseView<T>);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
