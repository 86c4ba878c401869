// A plan keeps the extensions' patterns and routes, and a plan of one process for each product.

#include <optional>
#include <variant>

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

/// P^H * A * P, from partial rows.
template <Value T, Index I>
class PlannedGalerkin {
 public:
  using Stored = detail::StoredRows<T, I>;

  PlannedGalerkin(const Stored& a, const Stored& p)
      : PlannedGalerkin(
            a, p, extend_for_product<I>(a.columns(), a.halo(), p.local.view(), p.columns())) {}

  void multiply(const Stored& a, const Stored& p, Csr<T, I>& c) {
    const auto extended = extension_.filled(p.local);
    if (from_left_) {
      first_.multiply(p.local.adjoint(), a.local, between_.view());
      second_.multiply(between_, extended, partial_.local());
    } else {
      first_.multiply(a.local, extended, between_.view());
      second_.multiply(p.local.adjoint(), between_, partial_.local());
    }
    summing_->multiply(sum_.form(), partial_.form(), c);
  }

 private:
  PlannedGalerkin(const Stored& a, const Stored& p, ExtendedPattern<I> pattern)
      : extension_(pattern), sum_(summing_matrix(p)) {
    const auto planned = [](auto& plan, const auto& left, const auto& right) {
      plan = sparsa::plan_product(left, right);
      return plan.multiply(left, right);
    };
    const auto extended = extension_.filled(p.local);
    from_left_ = starts_from_left(p.local, extended);
    between_ = from_left_ ? planned(first_, p.local.adjoint(), a.local)
                          : planned(first_, a.local, extended);
    partial_ = {unchecked, sum_.col_parts(), std::move(pattern.result_columns),
                from_left_ ? planned(second_, between_, extended)
                           : planned(second_, p.local.adjoint(), between_)};
    summing_.emplace(sum_.form(), partial_.form());
  }

  Extension<T, I> extension_;
  Csr<T, I> sum_;
  bool from_left_ = false;
  sparsa::Plan<sparsa::Csr<T, I>> first_;
  sparsa::Csr<T, I> between_;
  sparsa::Plan<sparsa::Csr<T, I>> second_;
  Csr<T, I> partial_;
  std::optional<PlannedProduct<T, I>> summing_;
};

}  // namespace

template <Value T, Index I>
struct detail::PlanState {
  using Steps = std::variant<PlannedProduct<T, I>, PlannedGalerkin<T, I>>;

  PlanState(const StoredRows<T, I>& a, const StoredRows<T, I>& b, bool galerkin)
      : a_pattern(a),
        b_pattern(b),
        steps(galerkin ? Steps(std::in_place_index<1>, a, b)
                       : Steps(std::in_place_index<0>, a, b)) {}

  void multiply(const StoredRows<T, I>& a, const StoredRows<T, I>& b, Csr<T, I>& c) {
    a_pattern.check(Fingerprint(a), "the left operand");
    b_pattern.check(Fingerprint(b), "the right operand");
    std::visit([&](auto& plan) { plan.multiply(a, b, c); }, steps);
  }

  Fingerprint a_pattern;
  Fingerprint b_pattern;
  Steps steps;
};

template <Value T, Index I>
Plan<T, I>::Plan(const Csr<T, I>& a, const Csr<T, I>& b, bool galerkin) {
  sparsa::detail::product_extent({a.rows(), a.cols()}, {b.rows(), b.cols()});
  detail::check_same_parts(a.col_parts(), b.row_parts(), "the left columns and the right rows");
  if (galerkin) detail::check_same_parts(a.row_parts(), b.row_parts(), "the rows of A and of P");
  state_ = a.communicator().together([&] {
    sparsa::detail::check_same_place(a.device(), b.device());
    return std::make_shared<detail::PlanState<T, I>>(a.form(), b.form(), galerkin);
  });
}

template <Value T, Index I>
void Plan<T, I>::multiply(const Csr<T, I>& a, const Csr<T, I>& b, Csr<T, I>& c) const {
  if (!state_) throw InvalidArgument("the plan is empty");
  detail::check_same_parts(a.col_parts(), b.row_parts(), "the left columns and the right rows");
  // A copy, since C may be A.
  Communicator(a.communicator()).together([&] { state_->multiply(a.form(), b.form(), c); });
}

#define SPARSA_INSTANTIATE(T, I) template class Plan<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::mpi
