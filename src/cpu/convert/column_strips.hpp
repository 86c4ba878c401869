// The transpose of a matrix with long rows. A thread takes a strip of columns and finds its piece
// of each row by bisection. Unlike in a counting sort, threads then share no counter and no cache
// line, and a strip can be narrow enough for the cache.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "cpu/convert/group_by_row.hpp"

namespace sparsa::cpu {

/// A multiple of the threads, or 0 if the pieces of the rows would be too short to pay, or
/// the strips too large for the cache.
template <Index I>
std::int64_t strip_count(Pattern<I> a) {
  constexpr std::int64_t shortest_piece = 12;
  constexpr std::int64_t long_piece = 256;
  constexpr std::int64_t fewest_entries = 1 << 14;
  constexpr std::int64_t cached_entries = 1 << 18;
  const std::int64_t threads = part_count(a.nnz);
  const std::int64_t piece = a.nnz / a.rows / threads;
  if (threads == 1 || piece < shortest_piece) return 0;
  const std::int64_t a_thread = lesser(piece / long_piece, a.nnz / threads / fewest_entries);
  const std::int64_t strips = threads * greater<std::int64_t>(a_thread, 1);
  return a.nnz / strips <= cached_entries ? strips : 0;
}

/// The first column of each strip, and then the end. A sample gives them like shares of the
/// entries.
template <Index I>
std::vector<I> strip_bounds(Pattern<I> a, std::int64_t strips) {
  const std::int64_t per_strip = greater<std::int64_t>(256 / strips, 16);
  std::vector<I> sample(strips * per_strip);
  for (std::uint64_t k = 0; k < sample.size(); ++k) {
    constexpr double golden_ratio = 0.6180339887498949;  // No period of the pattern matches it.
    sample[k] = a.indices[static_cast<I>(std::fmod(k * golden_ratio, 1.0) * a.nnz)];
  }
  std::ranges::sort(sample);
  std::vector<I> bounds(strips + 1, a.cols);
  bounds[0] = 0;
  for (std::int64_t s = 1; s < strips; ++s) bounds[s] = sample[s * per_strip];
  return bounds;
}

template <class T, Index I>
Rows<T, I> transpose_in_strips(Pattern<I> a, const T* values, std::int64_t strips) {
  const Device cpu = Device::cpu();
  const std::vector<I> bounds = strip_bounds(a, strips);
  Rows<T, I> result{{a.cols + std::int64_t{1}, cpu}, {a.nnz, cpu}, {a.nnz, cpu}};
  result.offsets.data()[0] = 0;
  for_each_task(strips, part_count(a.nnz), [&](std::int64_t strip) {
    const auto first_from = [a](I column, I k, I end) {
      if (k == end || a.indices[k] >= column) return k;
      return a.indices[end - 1] < column ? end : lower_bound(a.indices, k, end, column);
    };
    const I left = bounds[strip];
    const I right = bounds[strip + 1];
    const I* const indices = a.indices;
    // Each column's cursor runs from its start to its end, which is the offset that follows it.
    I* const next = result.offsets.data() + 1;
    std::fill(next + left, next + right, 0);
    Buffer<I> pieces(2 * std::int64_t{a.rows}, cpu);
    I* piece = pieces.data();
    I before = 0;
    for (I row = 0; row < a.rows; ++row) {
      const I first = *piece++ = first_from(left, a.offsets[row], a.offsets[row + 1]);
      const I last = *piece++ = first_from(right, first, a.offsets[row + 1]);
      before += first - a.offsets[row];
      for (std::ptrdiff_t k = first; k < last; ++k) ++next[indices[k]];
    }
    std::exclusive_scan(next + left, next + right, next + left, before);
    I* const to_indices = result.indices.data();
    T* const to_values = result.values.data();
    const T* const from = values;
    piece = pieces.data();
    for (I row = 0, rows = a.rows; row < rows; ++row, piece += 2) {
      for (std::ptrdiff_t k = piece[0], last = piece[1]; k < last; ++k) {
        const I at = next[indices[k]]++;
        to_indices[at] = row;
        to_values[at] = from[k];
      }
    }
  });
  return result;
}

}  // namespace sparsa::cpu
