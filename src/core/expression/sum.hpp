// What an Expression holds. Factors, transposes and conjugates are pushed into the terms as the
// expression is built, so that it is always a flat sum which can accumulate in its target.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include <sparsa/dense.hpp>

#include "core/addend.hpp"
#include "core/expression/sparse_leaf.hpp"

namespace sparsa::detail {

template <Value T>
struct DenseLeaf : DenseFactor<T> {
  Keeper keeper;
};

/// `a * x`, or the transpose of that, which is how dense x sparse is held.
template <Value T>
struct ProductNode {
  SparseLeaf<T> a;
  Expression<T> x;
  bool transposed = false;
};

template <Value T>
struct HadamardNode {
  Expression<T> a;
  Expression<T> b;
};

template <Value T>
struct Term {
  T factor;
  std::variant<DenseLeaf<T>, SparseLeaf<T>, ProductNode<T>, HadamardNode<T>> node;
};

template <Value T>
struct Sum {
  std::int64_t rows;
  std::int64_t cols;
  bool is_vector;
  Device device;
  std::vector<Term<T>> terms;  ///< At least one.

  /// The node, if this is one term of that kind; else null.
  template <template <class> class Node>
  const Node<T>* only() const {
    return terms.size() == 1 ? std::get_if<Node<T>>(&terms.front().node) : nullptr;
  }
};

/// `factor * value`, where a real factor scales each part of a complex value by itself.
template <Value T>
T times(T factor, T value) {
  return std::imag(factor) == 0 ? std::real(factor) * value : factor * value;
}

template <Value T>
T conjugate_if(bool wanted, T value) {
  if constexpr (ComplexValue<T>) {
    if (wanted) return std::conj(value);
  }
  return value;
}

/// `factor * leaf`.
template <Value T>
struct ScaledLeaf {
  T factor;
  DenseLeaf<T> leaf;
};

/// The elements of `a` in memory: where they are if it is one dense operand, and otherwise in a
/// temporary that is computed on the stream of `device`.
template <Value T>
ScaledLeaf<T> stored(const Expression<T>& a, Device device);

}  // namespace sparsa::detail
