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

/// A * B in BSR, for operands that both have blocks.
template <Value T, Index I>
std::unique_ptr<Recipe<T, I>> block_recipe(const SparseOperand<T, I>& a,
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

/// A matrix with the pattern of a recipe's result, and values yet to be computed.
template <class Result, Value T, Index I>
Result new_result(const Recipe<T, I>& recipe, Device device) {
  const auto [format, rows, cols, nnz, shape] = recipe.result().storage();
  const Pattern<I> c = recipe.result().by_rows();
  Buffer<I> offsets(c.offsets, std::int64_t{c.rows} + 1, device, device);
  Buffer<I> indices(c.indices, c.nnz, device, device);
  if constexpr (std::same_as<Result, Bsr<T, I>>) {
    return {unchecked, rows, cols, shape, std::move(offsets), std::move(indices), {nnz, device}};
  } else {
    return {unchecked, rows, cols, std::move(offsets), std::move(indices), {nnz, device}};
  }
}

}  // namespace sparsa::detail
