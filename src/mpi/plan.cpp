// A plan keeps the extensions' patterns and routes, and a plan of one process for each product.

#include <numeric>

#include <sparsa/error.hpp>
#include <sparsa/mpi/spgemm.hpp>
#include <sparsa/plan.hpp>

#include "core/instantiate.hpp"
#include "mpi/extension.hpp"

namespace sparsa::mpi {
namespace {

template <Value T, Index I>
class PlannedProduct {
 public:
  using Stored = detail::StoredRows<T, I>;

  /// With `conjugated`, of conj(A) * B.
  PlannedProduct(const Stored& a, const Stored& b, bool conjugated)
      : PlannedProduct(a, b, conjugated,
                       extend_for_product<I>(a.columns(), a.halo(), b.local.view(), b.columns())) {}

  void multiply(const Stored& a, const Stored& b, Csr<T, I>& c) {
    const auto right = extension_.filled(b.local);
    const bool in_place = c.row_parts() != Partition() && c.form().structure == result_;
    with_left(a, [&](const auto& left) {
      if (in_place) return plan_.multiply(left, right, c.local());
      c = a.structure->shape.rows.communicator().together(
          [&] { return Csr<T, I>(unchecked, result_, plan_.multiply(left, right)); });
    });
  }

 private:
  PlannedProduct(const Stored& a, const Stored& b, bool conjugated, ExtendedPattern<I> pattern)
      : conjugated_(conjugated), extension_(pattern) {
    const auto right = extension_.filled(b.local);
    with_left(a, [&](const auto& left) { plan_ = sparsa::plan_product(left, right); });
    result_ = std::make_shared<detail::Structure<I>>(
        a.structure->shape.rows, std::move(pattern.result_columns), plan_.nnz(), a.local.device());
  }

  template <class Use>
  void with_left(const Stored& a, Use use) const {
    conjugated_ ? use(a.local.conjugate()) : use(a.local);
  }

  bool conjugated_;
  Extension<T, I> extension_;
  sparsa::Plan<sparsa::Csr<T, I>> plan_;
  std::shared_ptr<detail::Structure<I>> result_;
};

/// Where each entry of the transpose is in the extension: the transpose of the entries' numbers.
template <Index I>
Buffer<I> transposed_order(LocalPattern<I> extended, const Columns& columns) {
  std::vector<double> numbers(extended.nnz);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  const Buffer<double> values(numbers, extended.device);
  const auto moved = own_rows_of_transpose<double, I>(
      {unchecked, extended.rows, columns.count(), extended.nnz, extended.offsets, extended.indices,
       values.data(), extended.device},
      columns.own);
  copy(moved.values(), extended.device, numbers.data(), Device::cpu(), moved.nnz());
  return {std::vector<I>(numbers.begin(), numbers.begin() + moved.nnz()), extended.device};
}

template <Value T, Index I>
class PlannedTranspose {
 public:
  explicit PlannedTranspose(const Csr<T, I>& a)
      : PlannedTranspose(a, extend_for_transpose<I>(a.row_parts(), a.local(), a.columns())) {}

  const detail::StoredRows<T, I>& result() const { return result_.form(); }

  void update(const Csr<T, I>& a) {
    gather_values(extension_.filled(a.local()).values(), order_, result_.local().values());
  }

 private:
  PlannedTranspose(const Csr<T, I>& a, ExtendedPattern<I> pattern) : extension_(pattern) {
    const auto extended = extension_.filled(a.local());
    order_ = transposed_order<I>(extended, a.columns());
    result_ = {unchecked, a.col_parts(), std::move(pattern.result_columns),
               own_rows_of_transpose(extended, a.columns().own)};
  }

  Extension<T, I> extension_;
  Buffer<I> order_;
  Csr<T, I> result_;
};

}  // namespace

template <Value T, Index I>
struct detail::PlanState {
  PlanState(const Csr<T, I>& a, const Csr<T, I>& b, bool galerkin)
      : a_pattern(a.form()), b_pattern(b.form()), first(a.form(), b.form(), false) {
    if (!galerkin) return;
    first.multiply(a.form(), b.form(), between);
    transpose.emplace(b);
    second.emplace(transpose->result(), between.form(), ComplexValue<T>);
  }

  void multiply(const Csr<T, I>& a, const Csr<T, I>& b, Csr<T, I>& c) {
    a_pattern.check(Fingerprint(a.form()), "the left operand");
    b_pattern.check(Fingerprint(b.form()), "the right operand");
    if (!second) return first.multiply(a.form(), b.form(), c);
    first.multiply(a.form(), b.form(), between);
    transpose->update(b);
    second->multiply(transpose->result(), between.form(), c);
  }

  Fingerprint a_pattern;
  Fingerprint b_pattern;
  PlannedProduct<T, I> first;
  // For a Galerkin product: A * P, the transpose of P, and the product of those.
  Csr<T, I> between;
  std::optional<PlannedTranspose<T, I>> transpose;
  std::optional<PlannedProduct<T, I>> second;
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
