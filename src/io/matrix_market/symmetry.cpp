#include "io/matrix_market/symmetry.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include <sparsa/file_parts.hpp>

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"
#include "io/errors.hpp"

namespace sparsa::io {
namespace {

template <Index I>
struct Coordinates {
  const I* rows;
  const I* cols;
  std::int64_t count;
};

/// Only files that use both triangles come here, and they are rare.
template <Index I>
void refuse_listed_images(Coordinates<I> listed, Symmetry symmetry, const LineNumbers& lines) {
  std::vector<std::tuple<I, I, std::int64_t>> upper;
  for (std::int64_t k = 0; k < listed.count; ++k) {
    if (listed.rows[k] < listed.cols[k]) upper.emplace_back(listed.rows[k], listed.cols[k], k);
  }
  std::ranges::sort(upper);
  for (std::int64_t k = 0; k < listed.count; ++k) {
    const I row = listed.rows[k];
    const I col = listed.cols[k];
    const auto image = std::ranges::lower_bound(upper, std::tuple(col, row, std::int64_t{0}));
    if (image == upper.end() || std::get<0>(*image) != col || std::get<1>(*image) != row) continue;
    const auto [earlier, later] = std::minmax(k, std::get<2>(*image));
    refuse_line(lines.line_of(later),
                fmt::format("entry ({}, {}) mirrors the one on line {}, but a {} file lists only "
                            "one triangle; if this one lists both, call it 'general' in the banner",
                            listed.rows[later] + 1, listed.cols[later] + 1, lines.line_of(earlier),
                            name(symmetry)));
  }
}

/// Where the images of each part of the entries start, and at the end the count of everything.
template <Index I>
std::vector<std::int64_t> place_images(Coordinates<I> listed, Symmetry symmetry,
                                       const LineNumbers& lines) {
  const int parts = cpu::part_count(listed.count);
  std::vector<std::int64_t> starts(parts + 1, listed.count);
  std::vector<std::int64_t> above(parts);
  cpu::for_each_part(listed.count, parts, [&](int part, std::int64_t first, std::int64_t last) {
    std::int64_t off_diagonal = 0;
    std::int64_t upper = 0;
    for (std::int64_t k = first; k < last; ++k) {
      off_diagonal += listed.rows[k] != listed.cols[k] ? 1 : 0;
      upper += listed.rows[k] < listed.cols[k] ? 1 : 0;
    }
    starts[part + 1] = off_diagonal;
    above[part] = upper;
  });
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());

  const std::int64_t upper = std::reduce(above.begin(), above.end());
  if (upper > 0 && upper < starts.back() - listed.count) {
    refuse_listed_images(listed, symmetry, lines);
  }
  return starts;
}

}  // namespace

template <Value T, Index I>
std::int64_t append_mirror_images(const FileHeader& header, const LineNumbers& lines, I* rows,
                                  I* cols, T* values) {
  const Symmetry symmetry = header.symmetry;
  const auto starts = place_images<I>({rows, cols, header.entries}, symmetry, lines);
  detail::check_sizes<I>(header.rows, header.cols, starts.back());

  const int parts = static_cast<int>(starts.size()) - 1;
  cpu::for_each_part(header.entries, parts, [&](int part, std::int64_t first, std::int64_t last) {
    std::int64_t image = starts[part];
    for (std::int64_t k = first; k < last; ++k) {
      if (rows[k] == cols[k]) continue;
      rows[image] = cols[k];
      cols[image] = rows[k];
      values[image++] = parts::mirror_image(values[k], symmetry);
    }
  });
  return starts.back();
}

template <Value T>
Dense<T> from_lower_triangle(const T* listed, std::int64_t n, Symmetry symmetry) {
  Dense<T> full(n, n, Device::cpu(), Layout::col_major);
  const DenseView<T> a = full.view();
  const int below = symmetry == Symmetry::skew_symmetric ? 1 : 0;
  for (std::int64_t j = 0; j < n; ++j) {
    for (std::int64_t i = j + below; i < n; ++i) {
      a(j, i) = parts::mirror_image(*listed, symmetry);
      a(i, j) = *listed++;
    }
  }
  return full;
}

#define SPARSA_INSTANTIATE(T, I) \
  template std::int64_t append_mirror_images(const FileHeader&, const LineNumbers&, I*, I*, T*);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_DENSE(T) \
  template Dense<T> from_lower_triangle(const T*, std::int64_t, Symmetry);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_DENSE)

}  // namespace sparsa::io
