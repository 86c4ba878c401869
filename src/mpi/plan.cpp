// A plan keeps the extensions' patterns and routes, and a plan of one process for each product.

#include <sparsa/error.hpp>
#include <sparsa/mpi/spgemm.hpp>
#include <sparsa/plan.hpp>

#include "core/instantiate.hpp"
#include "mpi/extension.hpp"
#include "mpi/partial_rows.hpp"

namespace sparsa::mpi {
namespace {

template <Value T, Index I>
class PlannedProduct {
 public:
  using Stored = detail::StoredRows<T, I>;

  PlannedProduct(const Stored& a, const Stored& b)
      : PlannedProduct(a, b,
                       extend_for_product<I>(a.columns(), a.halo(), b.local.view(), b.columns())) {}

  void multiply(const Stored& a, const Stored& b, Csr<T, I>& c) {
    const auto right = extension_.filled(b.local);
    const bool in_place = c.row_parts() != Partition() && c.form().structure == result_;
    const Communicator& ranks = a.structure->shape.rows.communicator();
    if (in_place) {
      ranks.check();  // No rank may write to C if another has failed.
      return plan_.multiply(a.local, right, c.local());
    }
    c = ranks.together(
        [&] { return Csr<T, I>(unchecked, result_, plan_.multiply(a.local, right)); });
  }

 private:
  PlannedProduct(const Stored& a, const Stored& b, ExtendedPattern<I> pattern)
      : extension_(pattern),
        plan_(sparsa::plan_product(a.local, extension_.filled(b.local))),
        result_(std::make_shared<detail::Structure<I>>(a.structure->shape.rows,
                                                       std::move(pattern.result_columns),
                                                       plan_.nnz(), a.local.device())) {}

  Extension<T, I> extension_;
  sparsa::Plan<sparsa::Csr<T, I>> plan_;
  std::shared_ptr<detail::Structure<I>> result_;
};

/// P^H * B, from partial rows.
template <Value T, Index I>
class PlannedRestriction {
 public:
  PlannedRestriction(const Csr<T, I>& p, const Csr<T, I>& b)
      : sum_(summing_matrix(p.form())),
        own_(sparsa::plan_product(p.local().adjoint(), b.local())),
        partial_(unchecked, sum_.col_parts(), b.columns(),
                 own_.multiply(p.local().adjoint(), b.local())),
        summing_(sum_.form(), partial_.form()) {}

  void multiply(const Csr<T, I>& p, const Csr<T, I>& b, Csr<T, I>& c) {
    own_.multiply(p.local().adjoint(), b.local(), partial_.local());
    summing_.multiply(sum_.form(), partial_.form(), c);
  }

 private:
  Csr<T, I> sum_;
  sparsa::Plan<sparsa::Csr<T, I>> own_;
  Csr<T, I> partial_;
  PlannedProduct<T, I> summing_;
};

}  // namespace

template <Value T, Index I>
struct detail::PlanState {
  PlanState(const Csr<T, I>& a, const Csr<T, I>& b, bool galerkin)
      : a_pattern(a.form()), b_pattern(b.form()), first(a.form(), b.form()) {
    if (!galerkin) return;
    first.multiply(a.form(), b.form(), between);
    second.emplace(b, between);
  }

  void multiply(const Csr<T, I>& a, const Csr<T, I>& b, Csr<T, I>& c) {
    a_pattern.check(Fingerprint(a.form()), "the left operand");
    b_pattern.check(Fingerprint(b.form()), "the right operand");
    if (!second) return first.multiply(a.form(), b.form(), c);
    first.multiply(a.form(), b.form(), between);
    second->multiply(b, between, c);
  }

  Fingerprint a_pattern;
  Fingerprint b_pattern;
  PlannedProduct<T, I> first;
  // For a Galerkin product: A * P, and the product of P^H with that.
  Csr<T, I> between;
  std::optional<PlannedRestriction<T, I>> second;
};

template <Value T, Index I>
Plan<T, I>::Plan(const Csr<T, I>& a, const Csr<T, I>& b, bool galerkin) {
  sparsa::detail::product_extent({a.rows(), a.cols()}, {b.rows(), b.cols()});
  detail::check_same_parts(a.col_parts(), b.row_parts(), "the left columns and the right rows");
  if (galerkin) detail::check_same_parts(a.row_parts(), b.row_parts(), "the rows of A and of P");
  state_ = a.communicator().together([&] {
    sparsa::detail::check_same_place(a.device(), b.device());
    return std::make_shared<detail::PlanState<T, I>>(a, b, galerkin);
  });
}

template <Value T, Index I>
void Plan<T, I>::multiply(const Csr<T, I>& a, const Csr<T, I>& b, Csr<T, I>& c) const {
  if (!state_) throw InvalidArgument("the plan is empty");
  detail::check_same_parts(a.col_parts(), b.row_parts(), "the left columns and the right rows");
  // A copy, since C may be A.
  Communicator(a.communicator()).together([&] { state_->multiply(a, b, c); });
}

#define SPARSA_INSTANTIATE(T, I) template class Plan<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
