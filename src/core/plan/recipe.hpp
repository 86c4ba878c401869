// The part of a plan that computes values. It trusts its operands; plan.cpp checks them.
#pragma once

#include <cstddef>
#include <memory>

#include "core/plan/known_pattern.hpp"

namespace sparsa::detail {

template <Value T, Index I>
class Recipe {
 public:
  Recipe() = default;
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;
  virtual ~Recipe() = default;

  virtual const KnownPattern<I>& result() const = 0;

  /// Writes the result's values, which overlap neither operand, on the stream of both operands.
  virtual void compute(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
                       T* values) const = 0;

  virtual std::size_t bytes() const = 0;
};

/// Makes a recipe for two operands that fit, and are on one stream.
template <Value T, Index I>
using MakeRecipe = std::unique_ptr<Recipe<T, I>> (*)(const SparseOperand<T, I>&,
                                                     const SparseOperand<T, I>&);

/// A * B in CSR.
template <Value T, Index I>
std::unique_ptr<Recipe<T, I>> scalar_recipe(const SparseOperand<T, I>& a,
                                            const SparseOperand<T, I>& b);

/// P^H * (A * P), each product by a recipe from `make`.
template <Value T, Index I>
std::unique_ptr<Recipe<T, I>> galerkin_recipe(const SparseOperand<T, I>& a,
                                              const SparseOperand<T, I>& p, MakeRecipe<T, I> make);

/// A recipe's result with the given values.
template <Value T, Index I>
SparseOperand<T, I> result_with(const Recipe<T, I>& recipe, const T* values, Device device) {
  const Storage& storage = recipe.result().storage();
  const Pattern<I> c = recipe.result().by_rows();
  const SparseOperand<T, I> scalars{
      CsrView<const T, I>(unchecked, c.rows, c.cols, c.nnz, c.offsets, c.indices, values, device)};
  if (storage.format == scalars.stored.index()) return scalars;
  return {BsrView<const T, I>(unchecked, storage.rows, storage.cols, storage.shape, c.nnz,
                              c.offsets, c.indices, values, device)};
}

template <Value T, Index I>
const T* stored_values(const SparseOperand<T, I>& a) {
  return std::visit([](const auto& view) { return view.values(); }, a.stored);
}

}  // namespace sparsa::detail
