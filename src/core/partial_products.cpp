// The back ends have kernels for masks, for top-k and for samples. What those do not suit takes the
// ordinary product a slab of rows at a time.

#include <sparsa/partial_products.hpp>

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/toolbox/compose.hpp>
#include <sparsa/toolbox/select.hpp>

#include "core/describe.hpp"
#include "core/factors.hpp"
#include "core/instantiate.hpp"
#include "core/strides.hpp"
#include "cpu/partial/partial.hpp"
#include "gpu/partial/partial.hpp"
#include "portable/partial.hpp"

namespace sparsa::detail {
namespace {

void check_mask(Extent mask, Extent product) {
  if (mask.rows != product.rows || mask.cols != product.cols) {
    throw InvalidArgument(fmt::format("the mask is {}, but the product is {}",
                                      describe_shape(mask.rows, mask.cols),
                                      describe_shape(product.rows, product.cols)));
  }
}

template <class Backend, Value T, Index I>
Csr<T, I> without_vacancies(Backend backend, Pattern<I> a, Buffer<T> sums) {
  if (auto fewer = portable::drop_vacancies(backend, a, sums.data())) return std::move(*fewer);
  const Device device = backend.device;
  return {unchecked,
          a.rows,
          a.cols,
          {a.offsets, a.rows + std::int64_t{1}, device, device},
          {a.indices, a.nnz, device, device},
          std::move(sums)};
}

/// Whether the product, even if full, is far smaller than A. Its few rows would then leave most of
/// a GPU idle, and the ordinary product has a kernel for that.
template <Value T, Index I>
bool is_tiny(CsrView<const T, I> a, CsrView<const T, I> b) {
  return a.device().is_gpu() && b.cols() < a.nnz() / a.rows() / 16;
}

/// For each row of A * B, a bound on its entries.
template <Value T, Index I>
std::vector<std::int64_t> length_bounds(CsrView<const T, I> a, CsrView<const T, I> b) {
  std::vector<std::int64_t> bounds = dispatch(a.device(), [&](auto backend) {
    return portable::row_products(backend, pattern(a), pattern(b)).to_vector();
  });
  for (std::int64_t& bound : bounds) bound = std::min(bound, b.cols());
  return bounds;
}

/// Calls `work(first_row, slab)` for slabs of A * B, each the fewest rows whose bounds add up to
/// `budget`.
template <Value T, Index I, class Work>
void for_each_slab(CsrView<const T, I> a, CsrView<const T, I> b,
                   const std::vector<std::int64_t>& bounds, std::int64_t budget, Work work) {
  for (std::int64_t first = 0, last = 0; first < a.rows(); first = last) {
    for (std::int64_t sum = 0; last < a.rows() && sum < budget;) sum += bounds[last++];
    work(static_cast<I>(first), last - first == a.rows() ? a * b : slice_rows(a, first, last) * b);
  }
}

template <Value T, Index I>
Csr<T, I> within_mask(CsrView<const T, I> a, CsrView<const T, I> b, Pattern<I> mask) {
  if (mask.nnz == 0 || b.nnz() == 0) return {a.rows(), b.cols(), a.device()};
  if (is_tiny(a, b))
    return within_mask<T, I>(identity<T, I>(a.rows(), a.device()).view(), (a * b).view(), mask);
  return dispatch(a.device(), [&](auto backend) {
    return without_vacancies(backend, mask, masked_sums(backend, a, b, mask));
  });
}

/// A product that is small, or hardly larger than its factors, is taken in one slab.
template <Value T, Index I>
Csr<T, I> outside_mask(CsrView<const T, I> a, CsrView<const T, I> b, Pattern<I> mask) {
  constexpr std::int64_t slabs = 8;
  constexpr std::int64_t smallest_slab = 1 << 20;
  const Csr<T, I> inside = within_mask(a, b, mask);
  const auto arrays_for = [&](std::int64_t product_entries) {
    return CsrArrays<T, I>(a.rows(), b.cols(), product_entries - inside.nnz(), a.device());
  };
  std::int64_t entries_before = 0;
  const auto append = [&](I first_row, const Csr<T, I>& slab, CsrArrays<T, I>& c) {
    dispatch(a.device(), [&](auto backend) {
      portable::copy_all_but(backend, slab.view(), first_row, entries_before,
                             pattern(inside.view()), c);
    });
    entries_before += slab.nnz();
  };

  const std::int64_t affordable = std::clamp<std::int64_t>(
      4 * (a.nnz() + b.nnz()), 2 * smallest_slab, std::numeric_limits<I>::max());
  if (sparsa::count_products(a, b) <= affordable) {
    const Csr<T, I> whole = a * b;
    CsrArrays<T, I> c = arrays_for(whole.nnz());
    append(0, whole, c);
    return c.finish();
  }
  CsrArrays<T, I> c = arrays_for(sparsa::product_nnz(a, b));
  const std::vector<std::int64_t> bounds = length_bounds(a, b);
  const std::int64_t budget =
      std::max(std::reduce(bounds.begin(), bounds.end()) / slabs + 1, smallest_slab);
  for_each_slab(a, b, bounds, budget,
                [&](I first_row, const Csr<T, I>& slab) { append(first_row, slab, c); });
  return c.finish();
}

template <Value T, Index I>
Csr<T, I> largest_entries(gpu::Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, I k,
                          Real<T> threshold) {
  if (!is_tiny(a, b)) {
    if (auto c = gpu::top_k_by_rows(backend, a, b, k, threshold)) return std::move(*c);
  }
  constexpr std::int64_t always_affordable = 1 << 24;
  std::vector<Csr<T, I>> parts;
  for_each_slab(a, b, length_bounds(a, b), a.nnz() + b.nnz() + always_affordable,
                [&](I, const Csr<T, I>& slab) {
                  const Pattern<I> all = pattern(slab.view());
                  Buffer<T> values(slab.values(), all.nnz, a.device(), a.device());
                  gpu::vacate_all_but_best<T, I>(backend, all.offsets, {nullptr, all.rows}, k,
                                                 threshold, values.data());
                  parts.push_back(without_vacancies(backend, all, std::move(values)));
                });
  return parts.size() == 1 ? std::move(parts.front()) : vstack(parts);
}

/// X itself if the elements of each row are neighbours and lie apart from `output`, or else a copy.
template <Value T>
DenseView<const T> in_rows(DenseView<const T> x, DenseView<const T> output, Dense<T>& copy) {
  if (x.empty()) return x;
  check_same_place(output.device(), x.device());
  if ((x.cols() == 1 || x.col_stride() == 1) && !may_overlap(x, output)) return x;
  copy = Dense<T>(x.on(output.device()), output.device(), Layout::row_major);
  return copy;
}

}  // namespace

template <Value T, Index I>
Csr<T, I> PartialProducts<T, I>::masked(const Operand& a, const Operand& b, const Operand& mask,
                                        Masking masking) {
  check_factors(a, b);
  check_mask(extent(mask), {a.rows(), b.cols()});
  const AsCsr left(a, Keep::yes);
  const AsCsr right(b.on(a.device()), Keep::yes);
  const AsCsr<T, I> by_rows(PatternOnly{}, mask.on(a.device()));
  if (left.view().nnz() == 0) return {a.rows(), b.cols(), a.device()};
  return masking == Masking::within
             ? within_mask(left.view(), right.view(), pattern(by_rows.view()))
             : outside_mask(left.view(), right.view(), pattern(by_rows.view()));
}

template <Value T, Index I>
Csr<T, I> PartialProducts<T, I>::top_k(const Operand& a, const Operand& b, std::int64_t k,
                                       Real<T> threshold) {
  check_factors(a, b);
  if (k < 0) throw InvalidArgument(fmt::format("cannot keep {} entries of a row", k));
  if (std::isnan(threshold)) throw InvalidArgument("the threshold is NaN");
  const auto most = static_cast<I>(std::min(k, b.cols()));
  return with_both_as_csr(T(1), a, b, [&](auto backend, auto left, auto right) {
    if (most == 0 || left.nnz() == 0 || right.nnz() == 0) {
      return Csr<T, I>(a.rows(), b.cols(), a.device());
    }
    return largest_entries(backend, left, right, most, threshold);
  });
}

template <Value T, Index I>
Csr<T, I> PartialProducts<T, I>::sampled(DenseView<const T> x, DenseView<const T> y,
                                         const Operand& mask) {
  Csr<T, I> c = to_csr(Operand{mask.stored});
  sample(1, x, y, 0, c);
  return c;
}

template <Value T, Index I>
void PartialProducts<T, I>::sample(T alpha, DenseView<const T> x, DenseView<const T> y, T beta,
                                   CsrView<T, I> c) {
  check_mask(extent(c), product_extent(extent(x), extent(y)));
  if (c.nnz() == 0) return;
  const VectorView<const T> output(unchecked, c.nnz(), c.values(), 1, c.device());
  Dense<T> x_copy;
  Dense<T> y_copy;
  const DenseView<const T> rows = in_rows<T>(x, output, x_copy);
  const DenseView<const T> cols = in_rows<T>(y.transpose(), output, y_copy);
  dispatch(c.device(), [&](auto backend) {
    sample_entries(backend,
                   Sampling<Native<decltype(backend), T>, I>{
                       pattern(c), native(backend, rows.data()), native(backend, cols.data()),
                       rows.row_stride(), cols.row_stride(), x.cols(), native(backend, alpha),
                       native(backend, beta), native(backend, c.values())},
                   c.analysis());
  });
}

#define SPARSA_INSTANTIATE(T, I) template struct PartialProducts<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
