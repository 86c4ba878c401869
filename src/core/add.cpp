#include <sparsa/add.hpp>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include <sparsa/toolbox/entrywise.hpp>

#include "core/describe.hpp"
#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "portable/add.hpp"

namespace sparsa::detail {
namespace {

/// Checks that A and B have one shape, and calls `work(backend, a, b)` with both in CSR on A's
/// stream.
template <Value T, Index I, class Work>
Csr<T, I> entry_by_entry(const char* verb, const SparseOperand<T, I>& a,
                         const SparseOperand<T, I>& b, Work work) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) {
    throw InvalidArgument(fmt::format("cannot {} a {} matrix and a {} matrix", verb,
                                      describe_shape(a.rows(), a.cols()),
                                      describe_shape(b.rows(), b.cols())));
  }
  check_same_place(a.device(), b.device());
  if (a.rows() == 0) return {0, a.cols(), a.device()};
  return with_both_as_csr(T(1), a, b, work);
}

}  // namespace

template <Value T, Index I>
Csr<T, I> add(T alpha, const SparseOperand<T, I>& a, T beta, const SparseOperand<T, I>& b) {
  return entry_by_entry("add", a, b, [&](auto backend, auto left, auto right) {
    return portable::add(backend, alpha, left, beta, right);
  });
}

template <Value T, Index I>
Csr<T, I> hadamard(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  return entry_by_entry(
      "take the element-wise product of", a, b,
      [](auto backend, auto left, auto right) { return portable::hadamard(backend, left, right); });
}

template <Value T, Index I>
void multiply_add(T alpha, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b, T beta,
                  Csr<T, I>& c) {
  if (c.rows() == 0 && c.cols() == 0) {
    c = product<Csr<T, I>>(alpha, a, b);
    return;
  }
  check_output(extent(c), product_extent(extent(a), extent(b)));
  c = add(alpha, operand(product<Csr<T, I>>(1, a.on(c.device()), b)), beta, operand(c));
}

template <Value T, Index I>
Csr<T, I> scaled_copy(T factor, const SparseOperand<T, I>& a) {
  Csr<T, I> copy = to_csr(a);
  copy *= factor;
  return copy;
}

#define SPARSA_INSTANTIATE(T, I)                                                           \
  template Csr<T, I> add(T, const SparseOperand<T, I>&, T, const SparseOperand<T, I>&);    \
  template Csr<T, I> hadamard(const SparseOperand<T, I>&, const SparseOperand<T, I>&);     \
  template Csr<T, I> scaled_copy(T, const SparseOperand<T, I>&);                           \
  template void multiply_add(T, const SparseOperand<T, I>&, const SparseOperand<T, I>&, T, \
                             Csr<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
