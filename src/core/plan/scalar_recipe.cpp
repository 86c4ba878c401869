// A * B in CSR. The values of an operand in any other form are first gathered into the order of
// CSR, through positions that are found once.

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "core/plan/recipe.hpp"
#include "core/plan/workspace.hpp"
#include "cpu/convert/positions.hpp"
#include "cpu/spgemm/spgemm.hpp"
#include "gpu/convert/convert.hpp"
#include "gpu/spgemm/spgemm.hpp"
#include "portable/csr_order.hpp"

namespace sparsa::detail {
namespace {

/// The CSR form of a pattern in another format. See `portable::ValueOrder`.
template <Index I>
struct CsrForm {
  Buffer<I> offsets;
  Buffer<I> indices;
  Buffer<I> order;
  Buffer<I> starts;
};

/// `csr` is the pattern of `a` in CSR.
template <Value T, Index I>
CsrForm<I> csr_form(const SparseOperand<T, I>& a, Pattern<I> csr) {
  if (std::holds_alternative<CsrView<const T, I>>(a.stored)) return {};
  const Device device = a.device();
  CsrForm<I> form{{csr.offsets, std::int64_t{csr.rows} + 1, device, device},
                  {csr.indices, csr.nnz, device, device},
                  {},
                  {}};
  dispatch(device, [&](auto backend) {
    if (const auto* const coo = std::get_if<CooView<const T, I>>(&a.stored)) {
      auto [starts, order] =
          group_by_position(backend, csr, coo->row_indices(), coo->col_indices(), coo->nnz());
      form.order = std::move(order);
      if (coo->nnz() > csr.nnz) form.starts = std::move(starts);
    } else {
      const ByRows<T, I> rows = by_rows(a, Keep::no);
      form.order = portable::order_in_blocks<decltype(backend), I>(
          backend, csr, rows.matrix, rows.matrix.order, rows.matrix.shape);
    }
  });
  return form;
}

/// Turns operands with one pattern into plain CSR.
template <Value T, Index I>
class Factor {
 public:
  struct Gathered {
    CsrView<const T, I> view;
    typename Workspace<T>::Loan values;
  };

  Factor(const SparseOperand<T, I>& a, Pattern<I> csr)
      : form_(csr_form(a, csr)), values_(is_plain(a) ? 0 : csr.nnz, a.device()) {}

  Gathered gather(const SparseOperand<T, I>& a) const {
    const auto* const csr = std::get_if<CsrView<const T, I>>(&a.stored);
    if (is_plain(a)) return {*csr, {}};
    const Pattern<I> rows = csr != nullptr
                                ? pattern(*csr)
                                : Pattern<I>{static_cast<I>(a.rows()), static_cast<I>(a.cols()),
                                             static_cast<I>(form_.indices.size()),
                                             form_.offsets.data(), form_.indices.data()};
    auto values = values_.borrow(rows.nnz, a.device());
    const portable::ValueOrder<I> from{rows.nnz, form_.order.data(), form_.starts.data()};
    dispatch(a.device(), [&](auto backend) {
      portable::gather_values(backend, from, stored_values(a), a.conjugated, T(1), values.data);
    });
    return {with_values<const T>(rows, values.data, a.device()), std::move(values)};
  }

  std::size_t bytes() const {
    return form_.offsets.bytes() + form_.indices.bytes() + form_.order.bytes() +
           form_.starts.bytes() + values_.bytes();
  }

 private:
  static bool is_plain(const SparseOperand<T, I>& a) {
    return std::holds_alternative<CsrView<const T, I>>(a.stored) && !a.conjugated;
  }

  CsrForm<I> form_;
  Workspace<T> values_;
};

template <Value T, Index I>
class ScalarRecipe final : public Recipe<T, I> {
 public:
  /// `left` and `right` are `a` and `b` in CSR.
  ScalarRecipe(const SparseOperand<T, I>& a, CsrView<const T, I> left, const SparseOperand<T, I>& b,
               CsrView<const T, I> right)
      : a_(a, pattern(left)),
        b_(b, pattern(right)),
        result_(stored_pattern(operand(first_product(left, right)))) {}

  const KnownPattern<I>& result() const override { return result_; }

  void compute(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
               T* values) const override {
    const CsrView<T, I> c = with_values(result_.by_rows(), values, a.device());
    if (c.nnz() == 0) return;
    const auto left = a_.gather(a);
    const auto right = b_.gather(b);
    dispatch(a.device(), [&](auto backend) {
      if constexpr (std::same_as<decltype(backend), cpu::Backend>) {
        spgemm_values(backend, cpu_plan_, left.view, right.view, c);
      } else {
        spgemm_values(backend, gpu_plan_, left.view, right.view, c);
      }
    });
  }

  std::size_t bytes() const override {
    return a_.bytes() + b_.bytes() + cpu_plan_.bytes() + gpu_plan_.bytes + result_.bytes();
  }

 private:
  Csr<T, I> first_product(CsrView<const T, I> a, CsrView<const T, I> b) {
    if (a.nnz() == 0 || b.nnz() == 0) return {a.rows(), b.cols(), a.device()};
    return dispatch(a.device(), [&](auto backend) {
      if constexpr (std::same_as<decltype(backend), cpu::Backend>) {
        return spgemm(backend, a, b, cpu_plan_);
      } else {
        return spgemm(backend, a, b, gpu_plan_);
      }
    });
  }

  Factor<T, I> a_;
  Factor<T, I> b_;
  cpu::Schedule<I> cpu_plan_;
  gpu::SpgemmPlan<I> gpu_plan_;
  KnownPattern<I> result_;
};

}  // namespace

template <Value T, Index I>
std::unique_ptr<Recipe<T, I>> scalar_recipe(const SparseOperand<T, I>& a,
                                            const SparseOperand<T, I>& b) {
  return std::make_unique<ScalarRecipe<T, I>>(a, AsCsr(a).view(), b, AsCsr(b).view());
}

#define SPARSA_INSTANTIATE(T, I)                                                   \
  template std::unique_ptr<Recipe<T, I>> scalar_recipe(const SparseOperand<T, I>&, \
                                                       const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
