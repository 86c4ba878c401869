// Views of matrices of small dense blocks, in block sparse row (BSR) and column (BSC) form.
#pragma once

#include <cstdint>
#include <type_traits>

#include <sparsa/checks.hpp>
#include <sparsa/compressed_view.hpp>

namespace sparsa {

/// The shape of a matrix's blocks, and the order of the entries inside each.
struct BlockShape {
  int rows = 1;
  int cols = 1;
  Layout layout = Layout::row_major;

  SPARSA_HOST_DEVICE constexpr std::int64_t size() const { return std::int64_t{rows} * cols; }
  SPARSA_HOST_DEVICE constexpr int row_stride() const {
    return layout == Layout::row_major ? cols : 1;
  }
  SPARSA_HOST_DEVICE constexpr int col_stride() const {
    return layout == Layout::row_major ? 1 : rows;
  }
  /// Where entry (i, j) lies among the values of its block.
  SPARSA_HOST_DEVICE constexpr std::int64_t position(std::int64_t i, std::int64_t j) const {
    return i * row_stride() + j * col_stride();
  }
  /// The same values, read as the transposed block.
  constexpr BlockShape transpose() const { return {cols, rows, transposed(layout)}; }

  friend constexpr bool operator==(BlockShape, BlockShape) = default;
};

namespace detail {

/// Throws unless the sizes are valid for I and the blocks tile the matrix.
template <Index I>
void check_blocks(std::int64_t rows, std::int64_t cols, BlockShape shape, std::int64_t blocks);

}  // namespace detail

/// Trivially copyable, so it can be a kernel argument. The index arrays are those of a CSR (or CSC)
/// matrix whose entries are blocks, and block k has the values from `k * block_shape().size()` on.
/// `rows()` and `cols()` count scalars. T may be const.
template <class T, Index I, Layout L>
class BlockedView : public detail::Conjugable<BlockedView<T, I, L>> {
 public:
  using value_type = std::remove_const_t<T>;
  using index_type = I;
  static constexpr Layout layout = L;
  static_assert(Value<value_type>);

  /// Wraps a caller's arrays on `device`, and validates them.
  BlockedView(std::int64_t rows, std::int64_t cols, BlockShape shape, std::int64_t blocks,
              const I* offsets, const I* indices, T* values, Device device = Device::cpu())
      : BlockedView(unchecked, rows, cols, shape, blocks, offsets, indices, values, device) {
    detail::check_blocks<I>(rows, cols, shape, blocks);
    detail::check_compressed(L, block_rows(), block_cols(), blocks, offsets, indices, device,
                             detail::IndexOrder::canonical);
    detail::check_values<value_type>(values, nnz(), device);
  }

  SPARSA_HOST_DEVICE BlockedView(Unchecked, std::int64_t rows, std::int64_t cols, BlockShape shape,
                                 std::int64_t blocks, const I* offsets, const I* indices, T* values,
                                 Device device, const detail::PatternAnalysis* analysis = nullptr)
      : rows_(rows),
        cols_(cols),
        shape_(shape),
        blocks_(blocks),
        offsets_(offsets),
        indices_(indices),
        values_(values),
        device_(device),
        analysis_(analysis) {}

  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  SPARSA_HOST_DEVICE BlockedView(BlockedView<Writable, I, L> a)
      : BlockedView(unchecked, a.rows(), a.cols(), a.block_shape(), a.blocks(), a.offsets(),
                    a.indices(), a.values(), a.device(), a.analysis()) {}

  SPARSA_HOST_DEVICE std::int64_t rows() const { return rows_; }
  SPARSA_HOST_DEVICE std::int64_t cols() const { return cols_; }
  SPARSA_HOST_DEVICE BlockShape block_shape() const { return shape_; }
  SPARSA_HOST_DEVICE std::int64_t block_rows() const { return rows_ / shape_.rows; }
  SPARSA_HOST_DEVICE std::int64_t block_cols() const { return cols_ / shape_.cols; }
  SPARSA_HOST_DEVICE std::int64_t blocks() const { return blocks_; }
  /// The number of stored values, the zeros inside blocks included.
  SPARSA_HOST_DEVICE std::int64_t nnz() const { return blocks_ * shape_.size(); }
  SPARSA_HOST_DEVICE const I* offsets() const { return offsets_; }
  SPARSA_HOST_DEVICE const I* indices() const { return indices_; }
  SPARSA_HOST_DEVICE T* values() const { return values_; }
  SPARSA_HOST_DEVICE Device device() const { return device_; }
  /// Null for borrowed arrays, which may change between calls.
  SPARSA_HOST_DEVICE const detail::PatternAnalysis* analysis() const { return analysis_; }

  BlockedView<const T, I, L> view() const { return *this; }

  BlockedView<T, I, transposed(L)> transpose() const {
    return {unchecked, cols_,   rows_,   shape_.transpose(), blocks_, offsets_,
            indices_,  values_, device_, analysis_};
  }

  /// The same arrays, worked on through another stream of the same place.
  BlockedView on(Device device) const {
    detail::check_same_place(device_, device);
    BlockedView result = *this;
    result.device_ = device;
    return result;
  }

 private:
  std::int64_t rows_;
  std::int64_t cols_;
  BlockShape shape_;
  std::int64_t blocks_;
  const I* offsets_;
  const I* indices_;
  T* values_;
  Device device_;
  const detail::PatternAnalysis* analysis_;
};

template <class T, Index I = std::int32_t>
using BsrView = BlockedView<T, I, Layout::row_major>;

template <class T, Index I = std::int32_t>
using BscView = BlockedView<T, I, Layout::col_major>;

}  // namespace sparsa
