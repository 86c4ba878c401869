#include <sparsa/spgemm.hpp>

#include <sparsa/multiply.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "cpu/spgemm/spgemm.hpp"
#include "gpu/spgemm/spgemm.hpp"
#include "portable/entries.hpp"

namespace sparsa::detail {
namespace {

/// Checks that A * B exists, and calls `work(backend, a, b)` with both in CSR on A's stream.
template <Value T, Index I, class Work>
auto with_factors(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b, Work work) {
  product_extent(extent(a), extent(b));
  check_same_place(a.device(), b.device());
  const AsCsr left(a);
  const AsCsr right(b.on(a.device()));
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

#define SPARSA_INSTANTIATE(T, I)                                                       \
  template Csr<T, I> multiply(const SparseOperand<T, I>&, const SparseOperand<T, I>&); \
  template std::int64_t count_products(const SparseOperand<T, I>&, const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
