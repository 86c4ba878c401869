#include <sparsa/toolbox/compose.hpp>

#include <deque>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/describe.hpp"
#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "portable/toolbox/compose.hpp"

namespace sparsa::detail {
namespace {

constexpr const char* too_large = "the result is too large for any index type";

std::int64_t size_sum(std::int64_t a, std::int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) throw IndexOverflow(too_large);
  return a;
}

std::int64_t size_product(std::int64_t a, std::int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) throw IndexOverflow(too_large);
  return a;
}

/// Its values are left to the caller.
template <Value T, Index I>
CsrArrays<T, I> diagonal_pattern(std::int64_t count, std::int64_t offset, Device device) {
  const std::int64_t size = size_sum(count, size_product(offset, offset < 0 ? -1 : 1));
  CsrArrays<T, I> c(size, size, count, device);
  dispatch(device, [&](auto backend) {
    portable::write_diagonal(backend, count, offset, c.offsets.data(), c.indices.data());
  });
  return c;
}

template <Value T, Index I>
VectorView<T> values_of(CsrArrays<T, I>& c) {
  return {unchecked, c.values.size(), c.values.data(), 1, c.offsets.device()};
}

/// Matrices in CSR, and the arrays for all of them together.
template <Value T, Index I>
struct Stack {
  std::deque<AsCsr<T, I>> parts;
  CsrArrays<T, I> result;
};

template <Value T, Index I>
Stack<T, I> start_stack(std::span<const SparseOperand<T, I>> operands, bool vertical) {
  if (operands.empty()) throw InvalidArgument("there are no matrices to stack");
  const SparseOperand<T, I>& first = operands.front();
  std::deque<AsCsr<T, I>> parts;
  std::int64_t extent = 0;
  std::int64_t nnz = 0;
  for (const SparseOperand<T, I>& a : operands) {
    if (vertical ? a.cols() != first.cols() : a.rows() != first.rows()) {
      throw InvalidArgument(
          fmt::format("cannot put a {} matrix {} a {} matrix", describe_shape(a.rows(), a.cols()),
                      vertical ? "below" : "beside", describe_shape(first.rows(), first.cols())));
    }
    extent = size_sum(extent, vertical ? a.rows() : a.cols());
    nnz += parts.emplace_back(a.on(first.device())).view().nnz();
  }
  return {
      std::move(parts),
      {vertical ? extent : first.rows(), vertical ? first.cols() : extent, nnz, first.device()}};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> Composition<T, I>::identity(std::int64_t size, Device device) {
  CsrArrays<T, I> c = diagonal_pattern<T, I>(size, 0, device);
  fill<T>(values_of(c), 1);
  return c.finish();
}

template <Value T, Index I>
Csr<T, I> Composition<T, I>::diagonal_matrix(VectorView<const T> values, std::int64_t offset) {
  CsrArrays<T, I> c = diagonal_pattern<T, I>(values.size(), offset, values.device());
  values_of(c) = lazy(values);
  return c.finish();
}

template <Value T, Index I>
Csr<T, I> Composition<T, I>::kron(const Operand& a, const Operand& b) {
  const std::int64_t rows = size_product(a.rows(), b.rows());
  const std::int64_t cols = size_product(a.cols(), b.cols());
  return with_both_as_csr(T(1), a, b, [&](auto backend, auto outer, auto inner) {
    const std::int64_t nnz = size_product(outer.nnz(), inner.nnz());
    if (nnz == 0) return Csr<T, I>(rows, cols, a.device());
    CsrArrays<T, I> c(rows, cols, nnz, a.device());
    portable::write_kron(backend, outer, inner, c);
    return c.finish();
  });
}

template <Value T, Index I>
Csr<T, I> Composition<T, I>::vstack(std::span<const Operand> parts) {
  Stack<T, I> stack = start_stack(parts, true);
  CsrArrays<T, I>& c = stack.result;
  const Device device = c.offsets.device();
  std::int64_t row = 0;
  std::int64_t at = 0;
  for (const AsCsr<T, I>& part : stack.parts) {
    const CsrView<const T, I> a = part.view();
    dispatch(device, [&](auto backend) {
      portable::copy_shifted(backend, a.offsets(), a.rows() + 1, at, c.offsets.data() + row);
    });
    copy(a.indices(), device, c.indices.data() + at, device, a.nnz());
    copy(a.values(), device, c.values.data() + at, device, a.nnz());
    row += a.rows();
    at += a.nnz();
  }
  return c.finish();
}

template <Value T, Index I>
Csr<T, I> Composition<T, I>::hstack(std::span<const Operand> parts) {
  Stack<T, I> stack = start_stack(parts, false);
  CsrArrays<T, I>& c = stack.result;
  const Device device = c.offsets.device();
  zero_bytes(c.offsets.data(), device, c.offsets.bytes());
  dispatch(device, [&](auto backend) {
    for (const AsCsr<T, I>& part : stack.parts) {
      portable::add_offsets(backend, part.view().offsets(), c.offsets.size(), c.offsets.data());
    }
    Buffer<I> next = c.offsets.clone();
    std::int64_t col = 0;
    for (const AsCsr<T, I>& part : stack.parts) {
      portable::append_to_rows(backend, part.view(), col, next.data(), c);
      col += part.view().cols();
    }
  });
  return c.finish();
}

#define SPARSA_INSTANTIATE(T, I) template struct Composition<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
