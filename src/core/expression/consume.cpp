// The uses of an expression that have no dense target: its norm, its sum, one element and its
// nonzeros. Each computes no more of it than it has to.

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/operators.hpp>
#include <sparsa/reductions.hpp>

#include "core/backend.hpp"
#include "core/describe.hpp"
#include "core/expression/sum.hpp"
#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"
#include "gpu/dense/mark_rows.hpp"
#include "portable/dense_conversion.hpp"
#include "portable/dense_reductions.hpp"

namespace sparsa {
namespace detail {
namespace {

/// An array that has the nonzero elements of `a`, in some order.
template <Value T>
ScaledLeaf<T> nonzeros(const Expression<T>& a) {
  const auto* sparse = a.sum().template only<SparseLeaf>();
  if (sparse == nullptr) return stored(a, a.device());
  const T factor = a.sum().terms.front().factor;
  if (factor == T()) return {0, {{Vector<T>().view()}, nullptr}};
  const SparseLeaf<T> leaf = sparse->canonical(a.device());
  return {factor, {{leaf.values(), leaf.is_conjugated()}, leaf.keeper}};
}

/// Multiplies by the one column that matters.
template <Value T>
T element_of(const ProductNode<T>& node, std::int64_t row, std::int64_t col, std::int64_t rows,
             Device device) {
  const auto [factor, x] = stored(node.x, device);
  const T* const top = x.view.empty() ? nullptr : &x.view(0, col);
  const VectorView<const T> column(unchecked, x.view.rows(), top, x.view.row_stride(), device);
  const ProductNode<T> narrow{node.a, x.conjugated ? column.conjugate() : lazy(column)};
  const Vector<T> y = Expression<T>({rows, 1, true, device, {{factor, narrow}}});
  return fetch(y.data() + row, device);
}

template <Value T>
void mark_nonzeros(cpu::Backend backend, DenseView<const T> a, NonzeroMarks marks) {
  portable::mark_nonzeros(backend, a, marks);
}

template <Value T>
void mark_nonzeros(gpu::Backend backend, DenseView<const T> a, NonzeroMarks marks) {
  if (a.layout() == Layout::row_major && a.cols() > NonzeroMarks::bits / 2) {
    gpu::mark_rows(backend, a, marks);
  } else {
    portable::mark_nonzeros(backend, a, marks);
  }
}

}  // namespace

template <Value T>
Real<T> norm(const Expression<T>& a) {
  const ScaledLeaf<T> x = nonzeros(a);
  const auto size = [&](DenseView<const T> view) {
    return dispatch(a.device(), [&](auto backend) { return portable::norm(backend, view); });
  };
  const Real<T> plain = size(x.leaf.view);
  if (x.factor == T(1) || plain == 0 || std::isnormal(plain)) return std::abs(x.factor) * plain;
  // The factor may bring back into range a norm that has overflowed or underflowed.
  const Dense<T> scaled = x.factor * x.leaf.view;
  return size(scaled);
}

template <Value T>
T sum(const Expression<T>& a) {
  T total = 0;
  for (const Term<T>& term : a.sum().terms) {
    if (term.factor == T()) continue;
    const ScaledLeaf<T> x =
        nonzeros(Expression<T>({a.rows(), a.cols(), false, a.device(), {term}}));
    const T part =
        dispatch(a.device(), [&](auto backend) { return portable::sum(backend, x.leaf.view); });
    total += times(x.factor, conjugate_if(x.leaf.conjugated, part));
  }
  return total;
}

template <Value T, Index I>
Csr<T, I> from_dense(const Expression<T>& a) {
  check_sizes<I>(a.rows(), a.cols(), 0);
  const auto* leaf = a.sum().template only<DenseLeaf>();
  const bool is_plain = leaf != nullptr && !leaf->conjugated && a.sum().terms[0].factor == T(1);
  const Dense<T> computed = is_plain ? Dense<T>() : Dense<T>(a);
  const DenseView<const T> elements = is_plain ? leaf->view : computed.view();

  NonzeroMarks marks{a.rows(), a.cols(), nullptr};
  Buffer<NonzeroMarks::Word> words(marks.word_count(), a.device());
  marks.words = words.data();
  return dispatch(a.device(), [&](auto backend) {
    mark_nonzeros(backend, elements, marks);
    return portable::gather_marked<I>(backend, elements, marks);
  });
}

}  // namespace detail

template <Value T>
T Expression<T>::operator()(std::int64_t row, std::int64_t col) const {
  using namespace detail;
  if (row < 0 || row >= rows() || col < 0 || col >= cols()) {
    throw InvalidArgument(fmt::format("element ({}, {}) is outside a {} matrix", row, col,
                                      describe_shape(rows(), cols())));
  }
  const Overloaded element{
      [&](const DenseLeaf<T>& leaf) {
        return conjugate_if(leaf.conjugated, fetch(&leaf.view(row, col), device()));
      },
      [&](const SparseLeaf<T>& leaf) { return leaf.element(row, col, device()); },
      [&](const ProductNode<T>& node) {
        return node.transposed ? element_of(node, col, row, cols(), device())
                               : element_of(node, row, col, rows(), device());
      },
      [&](const HadamardNode<T>& node) { return node.a(row, col) * node.b(row, col); }};
  T total = -T();
  for (const Term<T>& term : sum_->terms) {
    if (term.factor != T()) total += times(term.factor, std::visit(element, term.node));
  }
  return total;
}

#define SPARSA_INSTANTIATE(T)                          \
  template Real<T> detail::norm(const Expression<T>&); \
  template T detail::sum(const Expression<T>&);        \
  template T Expression<T>::operator()(std::int64_t, std::int64_t) const;
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_WITH_INDEX(T, I) \
  template Csr<T, I> detail::from_dense(const Expression<T>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE_WITH_INDEX)

}  // namespace sparsa
