#include <sparsa/spgemm.hpp>

#include <sparsa/toolbox/entrywise.hpp>

#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "core/plan/recipe.hpp"
#include "cpu/spgemm/spgemm.hpp"
#include "gpu/spgemm/spgemm.hpp"
#include "portable/entries.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I, class Work>
std::int64_t count_from_patterns(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
                                 Work work) {
  check_factors(a, b);
  const AsCsr<T, I> left(PatternOnly{}, a);
  const AsCsr<T, I> right(PatternOnly{}, b.on(a.device()));
  return dispatch(a.device(),
                  [&](auto backend) { return work(backend, left.view(), right.view()); });
}

template <Value T, Index I>
Csr<T, I> scalar_product(T alpha, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  check_factors(a, b);
  return with_both_as_csr(alpha, a, b, [](auto backend, auto left, auto right) {
    if (left.nnz() == 0 || right.nnz() == 0) {
      return Csr<T, I>(left.rows(), right.cols(), backend.device);
    }
    return spgemm(backend, left, right);
  });
}

template <Value T, Index I>
Bsr<T, I> block_product(T alpha, const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  check_factors(a, b);
  const SparseOperand<T, I> right = b.on(a.device());
  const auto recipe = block_recipe(a, right);
  auto c = new_result<Bsr<T, I>>(*recipe, a.device());
  recipe->compute(a, right, c.values());
  if (alpha != T(1)) c *= alpha;
  return c;
}

}  // namespace

template <class Result>
Result product(typename Result::value_type alpha, const OperandOf<Result>& a,
               const OperandOf<Result>& b) {
  if constexpr (HasBlocks<Result>) {
    return block_product(alpha, a, b);
  } else {
    return scalar_product(alpha, a, b);
  }
}

template <class Result>
Result galerkin_product(const OperandOf<Result>& a, const OperandOf<Result>& p) {
  check_galerkin_factors(a, p);
  return product<Result>(1, adjoint(p).on(a.device()), operand(product<Result>(1, a, p)));
}

template <Value T, Index I>
std::int64_t count_products(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  return count_from_patterns(a, b, [](auto backend, auto left, auto right) {
    return portable::count_products(backend, pattern(left), pattern(right));
  });
}

template <Value T, Index I>
std::int64_t product_nnz(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b) {
  return count_from_patterns(a, b, [](auto backend, auto left, auto right) -> std::int64_t {
    if (left.nnz() == 0 || right.nnz() == 0) return 0;
    if constexpr (std::same_as<decltype(backend), cpu::Backend>) {
      return spgemm_nnz(backend, pattern(left), pattern(right));
    } else {
      return portable::sum_of(backend, spgemm_lengths(backend, left, right));
    }
  });
}

#define SPARSA_INSTANTIATE_AS(Format, T, I)                                        \
  template Format<T, I> product<Format<T, I>>(T, const SparseOperand<T, I>&,       \
                                              const SparseOperand<T, I>&);         \
  template Format<T, I> galerkin_product<Format<T, I>>(const SparseOperand<T, I>&, \
                                                       const SparseOperand<T, I>&);

#define SPARSA_INSTANTIATE(T, I)                                                                \
  SPARSA_INSTANTIATE_AS(Csr, T, I)                                                              \
  SPARSA_INSTANTIATE_AS(Bsr, T, I)                                                              \
  template std::int64_t count_products(const SparseOperand<T, I>&, const SparseOperand<T, I>&); \
  template std::int64_t product_nnz(const SparseOperand<T, I>&, const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
