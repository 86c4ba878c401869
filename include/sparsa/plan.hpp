// Products whose pattern is worked out once, and whose values as often as they change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <sparsa/spgemm.hpp>

namespace sparsa {
namespace detail {

template <Value T, Index I>
struct PlanState;

enum class Planned : std::uint8_t { product, galerkin_product };

}  // namespace detail

/// Made by `plan_product` or `plan_galerkin`. It keeps no reference to their operands, and takes
/// any others that have the same patterns in the same formats, on the same device. Copies share
/// one analysis, and threads may share a plan.
template <class Result>
class Plan {
 public:
  using value_type = typename Result::value_type;
  using index_type = typename Result::index_type;
  using Operand = detail::OperandOf<Result>;
  using ResultView = decltype(std::declval<Result&>().view());

  /// A plan that refuses every call, until another is assigned to it.
  Plan() = default;
  Plan(detail::Planned planned, const Operand& a, const Operand& b);

  /// Overwrites the values of a C that has the result's pattern, on C's stream, and replaces any
  /// other C. C may be an operand. Throws InvalidArgument if an operand has another pattern.
  template <SparseLike<Result> A, SparseLike<Result> B>
  void multiply(const A& a, const B& b, Result& c) const {
    update(detail::operand(a), detail::operand(b), c);
  }

  /// A view must have the result's pattern.
  template <SparseLike<Result> A, SparseLike<Result> B>
  void multiply(const A& a, const B& b, ResultView c) const {
    refill(detail::operand(a), detail::operand(b), c);
  }

  template <SparseLike<Result> A, SparseLike<Result> B>
  Result multiply(const A& a, const B& b) const {
    return create(detail::operand(a), detail::operand(b));
  }

  /// The sizes of the result.
  std::int64_t rows() const;
  std::int64_t cols() const;
  std::int64_t nnz() const;

  /// What the plan holds on its device.
  std::size_t memory_bytes() const;

 private:
  using State = detail::PlanState<value_type, index_type>;

  const State& state() const;
  void update(const Operand& a, const Operand& b, Result& c) const;
  void refill(const Operand& a, const Operand& b, ResultView c) const;
  Result create(const Operand& a, const Operand& b) const;

  std::shared_ptr<const State> state_;
};

/// A plan for A * B.
template <Sparse A, SparseLike<A> B>
Plan<ProductOf<A, B>> plan_product(const A& a, const B& b) {
  return {detail::Planned::product, detail::operand(a), detail::operand(b)};
}

/// A plan for `galerkin_product(A, P)`, which `multiply(A, P, C)` carries out.
template <Sparse A, SparseLike<A> P>
Plan<ProductOf<A, P>> plan_galerkin(const A& a, const P& p) {
  return {detail::Planned::galerkin_product, detail::operand(a), detail::operand(p)};
}

}  // namespace sparsa
