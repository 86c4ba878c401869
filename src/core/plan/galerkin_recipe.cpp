// P^H * (A * P): two recipes, and the values of A * P between them.

#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "core/plan/recipe.hpp"
#include "core/plan/workspace.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I>
class GalerkinRecipe final : public Recipe<T, I> {
 public:
  GalerkinRecipe(const SparseOperand<T, I>& a, const SparseOperand<T, I>& p, MakeRecipe<T, I> make)
      : first_(make(a, p)), between_(first_->result().storage().nnz, a.device()) {
    with_first_product(a, p, [&](const auto& ap) { second_ = make(adjoint(p), ap); });
  }

  const KnownPattern<I>& result() const override { return second_->result(); }

  void compute(const SparseOperand<T, I>& a, const SparseOperand<T, I>& p,
               T* values) const override {
    with_first_product(a, p, [&](const auto& ap) { second_->compute(adjoint(p), ap, values); });
  }

  std::size_t bytes() const override {
    return first_->bytes() + between_.bytes() + second_->bytes();
  }

 private:
  template <class Use>
  void with_first_product(const SparseOperand<T, I>& a, const SparseOperand<T, I>& p,
                          Use use) const {
    const auto values = between_.borrow(first_->result().storage().nnz, a.device());
    first_->compute(a, p, values.data);
    use(result_with(*first_, values.data, a.device()));
  }

  std::unique_ptr<Recipe<T, I>> first_;
  Workspace<T> between_;
  std::unique_ptr<Recipe<T, I>> second_;
};

}  // namespace

template <Value T, Index I>
std::unique_ptr<Recipe<T, I>> galerkin_recipe(const SparseOperand<T, I>& a,
                                              const SparseOperand<T, I>& p, MakeRecipe<T, I> make) {
  return std::make_unique<GalerkinRecipe<T, I>>(a, p, make);
}

#define SPARSA_INSTANTIATE(T, I)                          \
  template std::unique_ptr<Recipe<T, I>> galerkin_recipe( \
      const SparseOperand<T, I>&, const SparseOperand<T, I>&, MakeRecipe<T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
