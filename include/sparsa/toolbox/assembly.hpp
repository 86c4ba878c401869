// Summing triplets whose positions stay and whose values change, as in finite elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <sparsa/dense.hpp>
#include <sparsa/operand.hpp>

namespace sparsa {

/// Made by `plan_assembly`. It keeps no reference to the triplets. Copies share one analysis, and
/// threads may share a plan.
template <Value T, Index I = std::int32_t>
class AssemblyPlan {
 public:
  /// A plan that refuses every call, until another is assigned to it.
  AssemblyPlan() = default;
  explicit AssemblyPlan(CooView<const T, I> triplets);

  /// `values` has one element for each triplet, in their order.
  Csr<T, I> assemble(VectorView<const T> values) const;

  /// Overwrites the values of an A that has the plan's pattern, on A's stream and without taking
  /// memory for another, so that plans for products of A stay valid. Replaces any other A.
  void assemble(VectorView<const T> values, Csr<T, I>& a) const;

  /// A view must have the plan's pattern.
  void assemble(VectorView<const T> values, CsrView<T, I> a) const;

  /// The sizes of the result.
  std::int64_t rows() const;
  std::int64_t cols() const;
  std::int64_t nnz() const;

  /// What the plan holds on its device.
  std::size_t memory_bytes() const;

 private:
  struct State;

  const State& state() const;

  std::shared_ptr<const State> state_;
};

/// Sorts the positions of the triplets, a Coo or a view of one, on their device.
template <Sparse Triplets>
  requires requires(const Triplets& a) { a.row_indices(); }
auto plan_assembly(const Triplets& triplets) {
  return AssemblyPlan<typename Triplets::value_type, typename Triplets::index_type>(
      triplets.view());
}

}  // namespace sparsa
