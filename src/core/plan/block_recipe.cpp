// A * B in BSR. Its pattern is the scalar product of the two patterns of blocks. The kernels read
// the operands' values where they are, in either order and layout.

#include <climits>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/spgemm.hpp>
#include <sparsa/to_blocks.hpp>

#include "core/as_csr.hpp"
#include "core/describe.hpp"
#include "core/instantiate.hpp"
#include "core/plan/recipe.hpp"
#include "cpu/block_product/block_product.hpp"
#include "gpu/block_product/block_product.hpp"
#include "gpu/spgemm/spgemm.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I>
BlockShape shape_of(const SparseOperand<T, I>& a) {
  return stored_pattern(a).storage.shape;
}

/// Reads operands with one pattern as rows of blocks with given sides, which divide their own.
template <Value T, Index I>
class BlockFactor {
 public:
  struct Rows {
    BlockRows<T, I> matrix;
    Bsr<T, I> cut;
  };

  BlockFactor(const SparseOperand<T, I>& a, int rows, int cols) : sides_{rows, cols} {
    if (!must_cut(a)) regrouped_ = by_rows(a, Keep::yes);
  }

  Rows rows(const SparseOperand<T, I>& a) const {
    if (must_cut(a)) {
      Bsr<T, I> cut = to_bsr(a, sides_);
      return {by_rows(operand(cut), Keep::no).matrix, std::move(cut)};
    }
    if (!regrouped_.storage) return {by_rows(a, Keep::no).matrix, {}};
    BlockRows<T, I> matrix = regrouped_.matrix;
    matrix.values = stored_values(a);
    matrix.conjugated = a.conjugated;
    return {matrix, {}};
  }

  std::size_t bytes() const {
    const BlockRows<T, I>& kept = regrouped_.matrix;
    const std::size_t arrays = kept.order != nullptr ? 2 : 1;
    return regrouped_.storage ? (arrays * kept.nnz + kept.rows + 1) * sizeof(I) : 0;
  }

 private:
  bool must_cut(const SparseOperand<T, I>& a) const { return shape_of(a).size() != sides_.size(); }

  BlockShape sides_;
  ByRows<T, I> regrouped_{};
};

template <Index I>
Csr<float, I> pattern_of_product(Pattern<I> a, Pattern<I> b, Device device) {
  const auto zeros = Buffer<float>::zeros(std::max(a.nnz, b.nnz), device);
  const auto left = with_values(a, zeros.data(), device);
  const auto right = with_values(b, zeros.data(), device);
  return dispatch(device, [&](auto backend) {
    if constexpr (std::same_as<decltype(backend), gpu::Backend>) {
      if (a.nnz > 0 && b.nnz > 0) return spgemm_pattern(backend, left, right);
    }
    return left * right;
  });
}

template <Value T, Index I>
std::int64_t entries_of(const SparseOperand<T, I>& a) {
  return stored_pattern(a).storage.nnz * shape_of(a).size();
}

/// Whether one row of A would take longer than to go by scalars, whose product spreads long rows.
/// A block of that row is reckoned at 40 ns, and the detour at 0.3 ms and 40 ps for each entry of
/// the three matrices.
template <Index I>
bool is_lopsided(const gpu::Windows<I>& windows, std::int64_t entries) {
  return entries <= std::numeric_limits<I>::max() && windows.longest_walk > 8000 + entries / 1000;
}

template <Value T, Index I>
class BlockRecipe final : public Recipe<T, I> {
 public:
  BlockRecipe(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b, BlockShape shape,
              int inner)
      : a_(a, shape.rows, inner), b_(b, inner, shape.cols), result_(analyse(a, b, shape)) {}

  const KnownPattern<I>& result() const override { return result_; }

  void compute(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
               T* values) const override {
    if (result_.storage().nnz == 0) return;
    if (goes_by_scalars_) {
      const Bsr<T, I> c = sparsa::to_bsr(product<Csr<T, I>>(1, a, b), result_.storage().shape);
      return copy(c.values(), c.device(), values, c.device(), c.nnz());
    }
    const auto left = a_.rows(a);
    const auto right = b_.rows(b);
    const BlockProduct<T, I> job{left.matrix, right.matrix, result_.by_rows(), values};
    dispatch(a.device(), [&](auto backend) {
      if constexpr (std::same_as<decltype(backend), gpu::Backend>) {
        multiply_blocks(backend, windows_, job);
      } else {
        multiply_blocks(backend, job);
      }
    });
  }

  std::size_t bytes() const override {
    return a_.bytes() + b_.bytes() + result_.bytes() + windows_.later.bytes();
  }

 private:
  /// Gives the pattern of the result, and decides how a GPU will find its values.
  KnownPattern<I> analyse(const SparseOperand<T, I>& a, const SparseOperand<T, I>& b,
                          BlockShape shape) {
    const auto left = a_.rows(a);
    const auto blocks = pattern_of_product<I>(left.matrix, b_.rows(b).matrix, a.device());
    const std::int64_t entries = element_count(blocks.nnz(), shape.size());
    dispatch(a.device(), [&](auto backend) {
      if constexpr (std::same_as<decltype(backend), gpu::Backend>) {
        if (entries == 0) return;
        windows_ = gpu::cut_into_windows<I>(backend, left.matrix, pattern(blocks.view()),
                                            shape.size() * sizeof(T));
        goes_by_scalars_ = is_lopsided(windows_, entries_of(a) + entries_of(b) + entries);
      }
    });
    return KnownPattern<I>(stored_pattern<T, I>({BsrView<const T, I>(
        unchecked, blocks.rows() * shape.rows, blocks.cols() * shape.cols, shape, blocks.nnz(),
        blocks.offsets(), blocks.indices(), nullptr, blocks.device())}));
  }

  BlockFactor<T, I> a_;
  BlockFactor<T, I> b_;
  gpu::Windows<I> windows_;
  bool goes_by_scalars_ = false;
  KnownPattern<I> result_;
};

}  // namespace

template <Value T, Index I>
std::unique_ptr<Recipe<T, I>> block_recipe(const SparseOperand<T, I>& a,
                                           const SparseOperand<T, I>& b) {
  const BlockShape shape{shape_of(a).rows, shape_of(b).cols};
  for (const BlockShape each : {shape_of(a), shape_of(b), shape}) {
    if (each.size() > INT_MAX / 2) {
      throw InvalidArgument(fmt::format("blocks of {} are too large for a product of blocks",
                                        describe_shape(each.rows, each.cols)));
    }
  }
  return std::make_unique<BlockRecipe<T, I>>(a, b, shape,
                                             std::gcd(shape_of(a).cols, shape_of(b).rows));
}

#define SPARSA_INSTANTIATE(T, I)                                                  \
  template std::unique_ptr<Recipe<T, I>> block_recipe(const SparseOperand<T, I>&, \
                                                      const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
