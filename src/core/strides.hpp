// Where the elements of dense views lie.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include <sparsa/dense_view.hpp>

namespace sparsa {

/// Whether the elements follow each other in the order of `layout`, without gaps.
template <class T>
bool is_packed(DenseView<T> a, Layout layout) {
  if (layout == Layout::col_major) return is_packed(a.transpose(), Layout::row_major);
  return (a.cols() <= 1 || a.col_stride() == 1) && (a.rows() <= 1 || a.row_stride() == a.cols());
}

/// Whether two views of one shape have each element at the same address.
template <Value T>
bool coincide(DenseView<const T> a, DenseView<const T> b) {
  return a.data() == b.data() && (a.rows() <= 1 || a.row_stride() == b.row_stride()) &&
         (a.cols() <= 1 || a.col_stride() == b.col_stride());
}

/// False if the views lie apart, or interleave as two columns of a row-major matrix do.
template <Value T>
bool may_overlap(DenseView<const T> a, DenseView<const T> b) {
  if (a.empty() || b.empty()) return false;
  const auto address = [](const T& element) { return reinterpret_cast<std::intptr_t>(&element); };
  const auto ends = [&](DenseView<const T> v) {
    return std::minmax({address(v(0, 0)), address(v(v.rows() - 1, 0)), address(v(0, v.cols() - 1)),
                        address(v(v.rows() - 1, v.cols() - 1))});
  };
  constexpr std::int64_t width = sizeof(T);
  const auto [a_low, a_high] = ends(a);
  const auto [b_low, b_high] = ends(b);
  if (a_low >= b_high + width || b_low >= a_high + width) return false;

  const auto pitch = [](DenseView<const T> v) {
    return std::gcd(v.rows() > 1 ? v.row_stride() : 0, v.cols() > 1 ? v.col_stride() : 0);
  };
  const std::int64_t period = std::gcd(pitch(a), pitch(b)) * width;
  if (period == 0) return true;
  const std::int64_t shift = std::abs(a_low - b_low) % period;
  return shift < width || period - shift < width;
}

}  // namespace sparsa
