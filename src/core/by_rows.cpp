#include "core/by_rows.hpp"

#include <functional>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "cpu/convert/positions.hpp"
#include "gpu/convert/convert.hpp"
#include "portable/entries.hpp"
#include "portable/grouping.hpp"

namespace sparsa::detail {
namespace {

/// `indices` and `order` are empty where the entries were in order already.
template <Index I>
struct Regrouped : portable::ByRow<I> {
  std::unique_ptr<PatternAnalysis> analysis;
};

/// Triplets and their transposed view share one analysis, where this result is kept beside the
/// other.
template <Index I>
struct RegroupedTheOtherWay : Regrouped<I> {};

template <Index I>
Regrouped<I> regroup(Device device, Pattern<I> shape, const I* row_of, const I* col_of) {
  Regrouped<I> result{{}, std::make_unique<PatternAnalysis>(device)};
  dispatch(device, [&](auto backend) {
    if (portable::is_sorted(backend, row_of, shape.nnz)) {
      result.offsets = portable::offsets_of(backend, row_of, shape.nnz, shape.rows);
      return;
    }
    static_cast<portable::ByRow<I>&>(result) =
        order_by_row(backend, shape.rows, row_of, col_of, shape.nnz);
  });
  return result;
}

/// `by_columns` has the sizes of the matrix and the arrays of its transpose.
template <Index I>
Regrouped<I> regroup_columns(Device device, Pattern<I> by_columns) {
  Pattern<I> stored = by_columns;
  std::swap(stored.rows, stored.cols);
  Buffer<I> col_of =
      dispatch(device, [&](auto backend) { return portable::row_indices(backend, stored); });
  Regrouped<I> result = regroup(device, by_columns, stored.indices, col_of.data());
  if (result.indices.empty()) result.indices = std::move(col_of);
  return result;
}

/// An operand's arrays as they are stored.
template <Value T, Index I, class View>
BlockRows<T, I> as_stored(View a, bool conjugated) {
  BlockShape shape;
  if constexpr (requires { a.block_shape(); }) shape = a.block_shape();
  Pattern<I> blocks{static_cast<I>(a.rows() / shape.rows), static_cast<I>(a.cols() / shape.cols),
                    static_cast<I>(a.nnz() / shape.size()), nullptr, nullptr};
  if constexpr (requires { a.offsets(); }) {
    blocks.offsets = a.offsets();
    blocks.indices = a.indices();
  } else {
    blocks.indices = a.col_indices();
  }
  return {blocks, nullptr, a.values(), shape, conjugated};
}

template <Index I>
std::shared_ptr<const Regrouped<I>> regroup_triplets(const PatternAnalysis* analysis, Device device,
                                                     Pattern<I> stored, const I* row_of) {
  const auto make = [&](Device home) { return regroup(home, stored, row_of, stored.indices); };
  if (std::less<>()(row_of, stored.indices)) return analyse<Regrouped<I>>(analysis, device, make);
  return analyse<RegroupedTheOtherWay<I>>(
      analysis, device, [&](Device home) { return RegroupedTheOtherWay<I>{make(home)}; });
}

template <Index I>
std::shared_ptr<const Regrouped<I>> regroup_compressed(const PatternAnalysis* analysis,
                                                       Device device, Pattern<I> stored) {
  return analyse<Regrouped<I>>(analysis, device,
                               [&](Device home) { return regroup_columns(home, stored); });
}

}  // namespace

template <Value T, Index I>
ByRows<T, I> by_rows(const SparseOperand<T, I>& a, Keep keep) {
  const auto convert = [&]<class View>(View view) -> ByRows<T, I> {
    BlockRows<T, I> matrix = as_stored<T, I>(view, a.conjugated);
    const PatternAnalysis* const analysis = keep == Keep::yes ? view.analysis() : nullptr;
    std::shared_ptr<const Regrouped<I>> regrouped;
    if constexpr (requires { view.row_indices(); }) {
      regrouped = regroup_triplets<I>(analysis, view.device(), matrix, view.row_indices());
    } else if constexpr (View::layout == Layout::col_major) {
      regrouped = regroup_compressed<I>(analysis, view.device(), matrix);
    }
    if (!regrouped) return {matrix, analysis, nullptr};
    matrix.offsets = regrouped->offsets.data();
    if (!regrouped->indices.empty()) matrix.indices = regrouped->indices.data();
    matrix.order = regrouped->order.data();
    return {matrix, analysis != nullptr ? regrouped->analysis.get() : nullptr, regrouped};
  };
  return std::visit(convert, a.stored);
}

#define SPARSA_INSTANTIATE(T, I) template ByRows<T, I> by_rows(const SparseOperand<T, I>&, Keep);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
