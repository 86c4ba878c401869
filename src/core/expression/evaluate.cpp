// Writing an expression into its target. The terms accumulate there in three stages: the dense ones
// in one pass, then each product, then the entries of each `to_dense`. Nothing is written
// until every step has its memory, so an expression that runs out leaves its target as it was.

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include <fmt/format.h>

#include <sparsa/error.hpp>

#include "core/backend.hpp"
#include "core/describe.hpp"
#include "core/expression/sum.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"
#include "core/strides.hpp"
#include "portable/elementwise.hpp"

namespace sparsa::detail {
namespace {

/// Each product waits on the stack for those before it.
constexpr std::size_t most_nested_products = 64;

template <Value T>
void write_sum(std::span<const Addend<T>> addends, DenseView<T> target) {
  dispatch(target.device(), [&](auto backend) { portable::write_sum(backend, addends, target); });
}

template <Value T>
bool overlaps(const SparseLeaf<T>& leaf, DenseView<const T> target) {
  return may_overlap<T>(leaf.values(), target);
}

/// Whether any operand, however deep, may share memory with `target`.
template <Value T>
bool reads(const Expression<T>& e, DenseView<const T> target) {
  const Overloaded does{
      [&](const DenseLeaf<T>& leaf) { return may_overlap(leaf.view, target); },
      [&](const SparseLeaf<T>& leaf) { return overlaps(leaf, target); },
      [&](const ProductNode<T>& p) { return overlaps(p.a, target) || reads(p.x, target); },
      [&](const HadamardNode<T>& h) { return reads(h.a, target) || reads(h.b, target); }};
  return std::ranges::any_of(e.sum().terms,
                             [&](const Term<T>& term) { return std::visit(does, term.node); });
}

/// The steps that compute one expression. Inner expressions are computed as it is constructed, so
/// they see the target as it was.
template <Value T>
class Evaluation {
 public:
  Evaluation(const Expression<T>& source, DenseView<T> target) : source_(source), target_(target) {
    for (const Term<T>& term : source.sum().terms) {
      if (term.factor == T()) continue;
      std::visit([&](const auto& node) { add(term.factor, node); }, term.node);
    }
    // Only the first pass sees the target as it was.
    std::ranges::stable_partition(addends_, [&](const Addend<T>& a) { return reads_target(a); });
  }

  void run() {
    if (products_.size() <= most_nested_products && is_safe_in_place()) return write(target_);
    Dense<T> result =
        Dense<T>::uninitialized(target_.rows(), target_.cols(), target_.device(), target_.layout());
    write(result.view());
    write_sum<T>(std::array{Addend<T>{1, {result.view()}}}, target_);
  }

 private:
  struct ProductStep {
    T factor;
    const ProductNode<T>* node;
    DenseFactor<T> x;
  };

  struct ScatterStep {
    T factor;
    SparseLeaf<T> leaf;
  };

  void add(T factor, const DenseLeaf<T>& leaf) { addends_.push_back({factor, leaf}); }

  void add(T factor, const SparseLeaf<T>& leaf) {
    scatters_.push_back({factor, leaf.canonical(target_.device())});
  }

  void add(T factor, const ProductNode<T>& node) {
    const DenseFactor<T> x = operand(node.x, factor);
    products_.push_back({factor, &node, x});
  }

  void add(T factor, const HadamardNode<T>& node) {
    const DenseFactor<T> a = elementwise_operand(node.a, factor);
    const DenseFactor<T> b = elementwise_operand(node.b, factor);
    addends_.push_back({factor, a, b});
  }

  /// The elements of an inner expression, but for a number that goes into `factor`.
  DenseFactor<T> operand(const Expression<T>& inner, T& factor) {
    const ScaledLeaf<T> result = stored(inner, target_.device());
    factor = times(factor, result.factor);
    temporaries_.push_back(result.leaf.keeper);
    return result.leaf;
  }

  /// The same, where the target can stand in for one temporary if nothing else reads it.
  DenseFactor<T> elementwise_operand(const Expression<T>& inner, T& factor) {
    if (held_in_target_ != nullptr || inner.sum().template only<DenseLeaf>() ||
        source_.sum().terms.size() > most_nested_products || reads<T>(source_, target_)) {
      return operand(inner, factor);
    }
    held_in_target_ = &inner;
    return {target_};
  }

  bool reads_target(const Addend<T>& addend) const {
    return may_overlap<T>(addend.a.view, target_) ||
           (addend.b && may_overlap<T>(addend.b->view, target_));
  }

  /// The `beta` for which the addends are just `beta * target`, if there is one.
  std::optional<T> as_multiple_of(DenseView<const T> target) const {
    T beta = 0;
    for (const Addend<T>& addend : addends_) {
      if (addend.b || addend.a.conjugated || !coincide(addend.a.view, target)) return std::nullopt;
      beta += addend.factor;
    }
    return beta;
  }

  /// Whether every step reads the target before any other writes it.
  bool is_safe_in_place() const {
    const auto is_displaced = [&](const DenseFactor<T>& f) {
      return may_overlap<T>(f.view, target_) && !coincide<T>(f.view, target_);
    };
    for (int k = 0; const Addend<T>& addend : addends_) {
      if (is_displaced(addend.a) || (addend.b && is_displaced(*addend.b))) return false;
      if (k++ >= most_addends_in_a_pass && reads_target(addend)) return false;
    }
    // A product that comes first of all looks after an overlap by itself.
    for (bool first = as_multiple_of(target_).has_value(); const ProductStep& step : products_) {
      const bool may_share = std::exchange(first, false) && !step.x.conjugated;
      if (!may_share && may_overlap<T>(step.x.view, target_)) return false;
      if (overlaps<T>(step.node->a, target_)) return false;
    }
    return std::ranges::none_of(
        scatters_, [&](const ScatterStep& step) { return overlaps<T>(step.leaf, target_); });
  }

  void write(DenseView<T> target) const {
    std::span<const ProductStep> rest = products_;
    std::optional<T> beta = as_multiple_of(target);
    if (rest.empty() && beta != T(1)) beta.reset();
    do {
      const auto steps = rest.first(std::min(rest.size(), most_nested_products));
      accumulate(steps, std::exchange(beta, T(1)), target);
      rest = rest.subspan(steps.size());
    } while (!rest.empty());
    for (const ScatterStep& step : scatters_) step.leaf.add_to(step.factor, target);
  }

  /// target = steps + beta * target, or steps + the dense terms where there is no `beta`. The last
  /// product takes its memory first, and then has the others do the same and write.
  void accumulate(std::span<const ProductStep> steps, std::optional<T> beta,
                  DenseView<T> target) const {
    if (steps.empty()) {
      if (held_in_target_ != nullptr) evaluate(*held_in_target_, target_);
      if (!beta) write_sum<T>(addends_, target);
      return;
    }
    const auto others = [&] { accumulate(steps.first(steps.size() - 1), beta, target); };
    const bool is_first = steps.size() == 1 && beta;
    add_product(is_first ? std::function<void()>() : std::cref(others), steps.back(),
                is_first ? *beta : T(1), target);
  }

  /// y = step + beta * y. Products take no conjugated x, so there the whole line is conjugated.
  static void add_product(const std::function<void()>& earlier, const ProductStep& step, T beta,
                          DenseView<T> target) {
    const DenseView<T> y = step.node->transposed ? target.transpose() : target;
    if (!step.x.conjugated)
      return step.node->a.multiply_after(earlier, step.factor, step.x.view, beta, y);
    const auto conjugate_y = [&] { write_sum<T>(std::array{Addend<T>{1, {y, true}}}, y); };
    const auto before = [&] {
      if (earlier) earlier();
      if (beta != T()) conjugate_y();
    };
    SparseLeaf<T> a = step.node->a;
    a.conjugate();
    a.multiply_after(std::cref(before), conjugate_if(true, step.factor), step.x.view,
                     conjugate_if(true, beta), y);
    conjugate_y();
  }

  const Expression<T>& source_;
  DenseView<T> target_;
  const Expression<T>* held_in_target_ = nullptr;
  std::vector<Addend<T>> addends_;
  std::vector<ProductStep> products_;
  std::vector<ScatterStep> scatters_;
  std::vector<Keeper> temporaries_;
};

}  // namespace

template <Value T>
ScaledLeaf<T> stored(const Expression<T>& a, Device device) {
  const T factor = a.sum().terms.front().factor;
  if (const auto* leaf = a.sum().template only<DenseLeaf>(); leaf != nullptr && factor != T()) {
    return {factor, *leaf};
  }
  auto [view, keeper] = hold(Dense<T>(a, device, a.layout()));
  return {1, {{view}, std::move(keeper)}};
}

template <Value T>
void evaluate(const Expression<T>& source, DenseView<T> target) {
  if (source.rows() != target.rows() || source.cols() != target.cols()) {
    throw InvalidArgument(fmt::format("cannot assign a {} expression to a {} target",
                                      describe_shape(source.rows(), source.cols()),
                                      describe_shape(target.rows(), target.cols())));
  }
  check_same_place(source.device(), target.device());
  if (!target.empty()) Evaluation<T>(source, target).run();
}

#define SPARSA_INSTANTIATE(T)                                  \
  template ScaledLeaf<T> stored(const Expression<T>&, Device); \
  template void evaluate(const Expression<T>&, DenseView<T>);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
