#include "portable/add.hpp"

#include <type_traits>

#include "core/scaling.hpp"
#include "portable/merge.hpp"

namespace sparsa::portable {

template <class Backend, Value T, Index I>
Csr<T, I> add(Backend backend, T alpha, CsrView<const T, I> a, T beta, CsrView<const T, I> b) {
  using V = Native<Backend, T>;
  const V a_factor = native(backend, alpha);
  const V b_factor = native(backend, beta);
  const V* const a_values = native(backend, a.values());
  const V* const b_values = native(backend, b.values());
  if constexpr (std::is_same_v<Backend, cpu::Backend>) {
    // Tests of the factors would take a core longer than the merge does.
    if (imag(a_factor) == 0 && imag(b_factor) == 0 && alpha != T{0} && beta != T{0}) {
      return merged<T>(backend, pattern(a), pattern(b), Kept::either,
                       [=, x = real(a_factor), y = real(b_factor)](I in_a, I in_b) {
                         if (in_a < 0) return b_values[in_b] * y;
                         if (in_b < 0) return a_values[in_a] * x;
                         return a_values[in_a] * x + b_values[in_b] * y;
                       });
    }
  }
  return merged<T>(
      backend, pattern(a), pattern(b), Kept::either, [=] SPARSA_KERNEL(I in_a, I in_b) {
        const V x = in_a >= 0 ? a_values[in_a] : V{0};
        const V y = in_b >= 0 ? b_values[in_b] : V{0};
        // An infinite factor must not meet the zero that stands for an absent entry.
        return times(in_a >= 0 ? a_factor : V{0}, x) + times(in_b >= 0 ? b_factor : V{0}, y);
      });
}

template <class Backend, Value T, Index I>
Csr<T, I> hadamard(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  const auto* const a_values = native(backend, a.values());
  const auto* const b_values = native(backend, b.values());
  return merged<T>(backend, pattern(a), pattern(b), Kept::both,
                   [=] SPARSA_KERNEL(I in_a, I in_b) { return a_values[in_a] * b_values[in_b]; });
}

#define SPARSA_INSTANTIATE(T, I)                                                  \
  template Csr<T, I> add(Target, T, CsrView<const T, I>, T, CsrView<const T, I>); \
  template Csr<T, I> hadamard(Target, CsrView<const T, I>, CsrView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::portable
