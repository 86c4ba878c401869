// Views of matrices in compressed sparse row (CSR) and column (CSC) form.
#pragma once

#include <cstdint>
#include <type_traits>

#include <sparsa/checks.hpp>
#include <sparsa/conjugated.hpp>
#include <sparsa/device.hpp>
#include <sparsa/types.hpp>

namespace sparsa {
namespace detail {
class PatternAnalysis;
}

/// Trivially copyable, so it can be a kernel argument. Row r of a CSR view (column r of a CSC view)
/// has the entries `offsets()[r]` up to `offsets()[r + 1]`, whose indices ascend strictly.
/// T may be const.
template <class T, Index I, Layout L>
class CompressedView : public detail::Conjugable<CompressedView<T, I, L>> {
 public:
  using value_type = std::remove_const_t<T>;
  using index_type = I;
  static constexpr Layout layout = L;
  static_assert(Value<value_type>);

  /// Wraps a caller's arrays on `device`, and validates them.
  CompressedView(std::int64_t rows, std::int64_t cols, std::int64_t nnz, const I* offsets,
                 const I* indices, T* values, Device device = Device::cpu())
      : CompressedView(unchecked, rows, cols, nnz, offsets, indices, values, device) {
    detail::check_compressed(L, rows, cols, nnz, offsets, indices, device,
                             detail::IndexOrder::canonical);
    detail::check_values<value_type>(values, nnz, device);
  }

  SPARSA_HOST_DEVICE CompressedView(Unchecked, std::int64_t rows, std::int64_t cols,
                                    std::int64_t nnz, const I* offsets, const I* indices, T* values,
                                    Device device,
                                    const detail::PatternAnalysis* analysis = nullptr)
      : rows_(rows),
        cols_(cols),
        nnz_(nnz),
        offsets_(offsets),
        indices_(indices),
        values_(values),
        device_(device),
        analysis_(analysis) {}

  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  SPARSA_HOST_DEVICE CompressedView(CompressedView<Writable, I, L> a)
      : CompressedView(unchecked, a.rows(), a.cols(), a.nnz(), a.offsets(), a.indices(), a.values(),
                       a.device(), a.analysis()) {}

  SPARSA_HOST_DEVICE std::int64_t rows() const { return rows_; }
  SPARSA_HOST_DEVICE std::int64_t cols() const { return cols_; }
  SPARSA_HOST_DEVICE std::int64_t nnz() const { return nnz_; }
  SPARSA_HOST_DEVICE const I* offsets() const { return offsets_; }
  SPARSA_HOST_DEVICE const I* indices() const { return indices_; }
  SPARSA_HOST_DEVICE T* values() const { return values_; }
  SPARSA_HOST_DEVICE Device device() const { return device_; }
  /// Null for borrowed arrays, which may change between calls.
  SPARSA_HOST_DEVICE const detail::PatternAnalysis* analysis() const { return analysis_; }

  CompressedView<const T, I, L> view() const { return *this; }

  CompressedView<T, I, transposed(L)> transpose() const {
    return {unchecked, cols_, rows_, nnz_, offsets_, indices_, values_, device_, analysis_};
  }

  /// The same arrays, worked on through another stream of the same place.
  CompressedView on(Device device) const {
    detail::check_same_place(device_, device);
    return {unchecked, rows_, cols_, nnz_, offsets_, indices_, values_, device, analysis_};
  }

 private:
  std::int64_t rows_;
  std::int64_t cols_;
  std::int64_t nnz_;
  const I* offsets_;
  const I* indices_;
  T* values_;
  Device device_;
  const detail::PatternAnalysis* analysis_;
};

template <class T, Index I = std::int32_t>
using CsrView = CompressedView<T, I, Layout::row_major>;

template <class T, Index I = std::int32_t>
using CscView = CompressedView<T, I, Layout::col_major>;

}  // namespace sparsa
