// Building expressions. Nothing here touches an element.

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/multiply.hpp>
#include <sparsa/operators.hpp>

#include "core/describe.hpp"
#include "core/expression/sum.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"

namespace sparsa {
namespace detail {
namespace {

template <Value T>
Sum<T> dense_sum(DenseView<const T> a, bool is_vector, Keeper keeper) {
  return {a.rows(), a.cols(), is_vector, a.device(), {{1, DenseLeaf<T>{{a}, std::move(keeper)}}}};
}

/// The shape and place of an element-wise operation, as yet without terms.
template <Value T>
Sum<T> common_frame(const char* verb, const Sum<T>& a, const Sum<T>& b) {
  if (a.rows != b.rows || a.cols != b.cols) {
    throw InvalidArgument(fmt::format("cannot {} a {} matrix and a {} matrix", verb,
                                      describe_shape(a.rows, a.cols),
                                      describe_shape(b.rows, b.cols)));
  }
  check_same_place(a.device, b.device);
  return {a.rows, a.cols, a.is_vector && b.is_vector, a.device, {}};
}

/// `a * x` on the stream of `device`.
template <Value T>
Expression<T> product(const Expression<T>& a, const Expression<T>& x, Device device) {
  const Term<T>& sparse = a.sum().terms.front();
  const ProductNode<T> node{std::get<SparseLeaf<T>>(sparse.node), x};
  return Expression<T>({a.rows(), x.cols(), x.is_vector(), device, {{sparse.factor, node}}});
}

}  // namespace

template <Value T, Index I>
Densified<T> densify(T factor, const SparseOperand<T, I>& a, Keeper keeper) {
  const SparseLeaf<T> leaf{a, std::move(keeper)};
  return {unchecked, Expression<T>({a.rows(), a.cols(), false, a.device(), {{factor, leaf}}})};
}

template <Value T>
Expression<T> Algebra<T>::scale(T factor, const Expression<T>& a) {
  Sum<T> result = a.sum();
  for (Term<T>& term : result.terms) term.factor = times(factor, term.factor);
  return Expression<T>(std::move(result));
}

template <Value T>
Expression<T> Algebra<T>::add(const Expression<T>& a, T factor, const Expression<T>& b) {
  Sum<T> result = common_frame("add or subtract", a.sum(), b.sum());
  result.terms.reserve(a.sum().terms.size() + b.sum().terms.size());
  result.terms = a.sum().terms;
  for (const Term<T>& term : b.sum().terms) {
    result.terms.push_back({times(factor, term.factor), term.node});
  }
  return Expression<T>(std::move(result));
}

template <Value T>
Expression<T> Algebra<T>::hadamard(const Expression<T>& a, const Expression<T>& b) {
  Sum<T> result = common_frame("take the element-wise product of", a.sum(), b.sum());
  result.terms.push_back({1, HadamardNode<T>{a, b}});
  return Expression<T>(std::move(result));
}

template <Value T>
Expression<T> Algebra<T>::sparse_times_dense(const Densified<T>& a, const Expression<T>& x) {
  product_extent(extent(a), extent(x));
  check_same_place(a.device(), x.device());
  return product(a, x, a.device());
}

template <Value T>
Expression<T> Algebra<T>::dense_times_sparse(const Expression<T>& x, const Densified<T>& a) {
  const bool is_row = x.is_vector();
  product_extent(is_row ? Extent{1, x.rows()} : extent(x), extent(a));
  check_same_place(x.device(), a.device());
  if (is_row) return product(a.transpose(), x, x.device());
  return product(a.transpose(), x.transpose(), x.device()).transpose();
}

}  // namespace detail

template <Value T>
Expression<T>::Expression(detail::Sum<T> sum)
    : sum_(std::make_shared<const detail::Sum<T>>(std::move(sum))) {}

template <Value T>
Expression<T>::Expression(DenseView<const T> a, detail::Keeper keeper)
    : Expression(detail::dense_sum(a, false, std::move(keeper))) {}

template <Value T>
Expression<T>::Expression(VectorView<const T> x, detail::Keeper keeper)
    : Expression(detail::dense_sum<T>(x, true, std::move(keeper))) {}

template <Value T>
std::int64_t Expression<T>::rows() const {
  return sum_->rows;
}

template <Value T>
std::int64_t Expression<T>::cols() const {
  return sum_->cols;
}

template <Value T>
bool Expression<T>::is_vector() const {
  return sum_->is_vector;
}

template <Value T>
Device Expression<T>::device() const {
  return sum_->device;
}

template <Value T>
Layout Expression<T>::layout() const {
  using namespace detail;
  for (const Term<T>& term : sum_->terms) {
    if (const auto* leaf = std::get_if<DenseLeaf<T>>(&term.node)) return leaf->view.layout();
    if (const auto* node = std::get_if<HadamardNode<T>>(&term.node)) return node->a.layout();
    if (const auto* node = std::get_if<ProductNode<T>>(&term.node)) {
      return node->transposed ? transposed(node->x.layout()) : node->x.layout();
    }
  }
  return Layout::row_major;
}

template <Value T>
Expression<T> Expression<T>::transpose() const {
  using namespace detail;
  const Overloaded flip{
      [](DenseLeaf<T>& leaf) { leaf.view = leaf.view.transpose(); },
      [](SparseLeaf<T>& leaf) { leaf.transpose(); },
      [](ProductNode<T>& node) { node.transposed = !node.transposed; },
      [](HadamardNode<T>& node) { node = {node.a.transpose(), node.b.transpose()}; }};
  Sum<T> result{cols(), rows(), false, device(), sum_->terms};
  for (Term<T>& term : result.terms) std::visit(flip, term.node);
  return Expression(std::move(result));
}

template <Value T>
Expression<T> Expression<T>::conjugate() const {
  using namespace detail;
  if constexpr (RealValue<T>) {
    return *this;
  } else {
    const Overloaded flip{
        [](DenseLeaf<T>& leaf) { leaf.conjugated = !leaf.conjugated; },
        [](SparseLeaf<T>& leaf) { leaf.conjugate(); },
        [](ProductNode<T>& node) {
          node.a.conjugate();
          node.x = node.x.conjugate();
        },
        [](HadamardNode<T>& node) { node = {node.a.conjugate(), node.b.conjugate()}; }};
    Sum<T> result = *sum_;
    for (Term<T>& term : result.terms) {
      term.factor = std::conj(term.factor);
      std::visit(flip, term.node);
    }
    return Expression(std::move(result));
  }
}

#define SPARSA_INSTANTIATE(T)   \
  template class Expression<T>; \
  template struct detail::Algebra<T>;
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_WITH_INDEX(T, I) \
  template Densified<T> detail::densify(T, const detail::SparseOperand<T, I>&, detail::Keeper);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_WITH_INDEX)

}  // namespace sparsa
