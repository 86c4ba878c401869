#include <sparsa/spgemm.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "cpu/spgemm/spgemm.hpp"
#include "gpu/spgemm/spgemm.hpp"
#include "portable/entries.hpp"

namespace sparsa::detail {
namespace {

/// Checks that A * B exists, and calls `work(backend, a, b)` with both in CSR on A's stream.
template <Value T, Index I, class Work>
auto with_factors(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b, Work work) {
  check_factors(a, b);
  const AsCsr left(a, Keep::yes);
  const AsCsr right(b.on(a.device()), Keep::yes);
  return dispatch(a.device(),
                  [&](auto backend) { return work(backend, left.view(), right.view()); });
}

}  // namespace

template <Value T, Index I>
Csr<T, I> multiply(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  return with_factors(a, b, [](auto backend, auto left, auto right) {
    if (left.nnz() == 0 || right.nnz() == 0) {
      return Csr<T, I>(left.rows(), right.cols(), backend.device);
    }
    return spgemm(backend, left, right);
  });
}

template <Value T, Index I>
std::int64_t count_products(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  return with_factors(a, b, [](auto backend, auto left, auto right) {
    return portable::count_products(backend, pattern(left), pattern(right));
  });
}

template <Value T, Index I>
std::int64_t product_nnz(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  return with_factors(a, b, [](auto backend, auto left, auto right) -> std::int64_t {
    if (left.nnz() == 0 || right.nnz() == 0) return 0;
    if constexpr (std::same_as<decltype(backend), cpu::Backend>) {
      return spgemm_nnz(backend, pattern(left), pattern(right));
    } else {
      return portable::sum_of(backend, spgemm_lengths(backend, left, right));
    }
  });
}

template <Value T, Index I>
Csr<T, I> galerkin_product(const SparseOperand<T, I>& a, const SparseOperand<T, I>& p) {
  check_galerkin_factors(a, p);
  return multiply(adjoint(p).on(a.device()), operand(multiply(a, p)));
}

#define SPARSA_INSTANTIATE(T, I)                                                               \
  template Csr<T, I> multiply(const SparseOperand<T, I>&, const SparseOperand<T, I>&);         \
  template Csr<T, I> galerkin_product(const SparseOperand<T, I>&, const SparseOperand<T, I>&); \
  template std::int64_t product_nnz(const SparseOperand<T, I>&, const SparseOperand<T, I>&);   \
  template std::int64_t count_products(const SparseOperand<T, I>&, const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
