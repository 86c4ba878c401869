#include <sparsa/toolbox/select.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <sparsa/builder.hpp>
#include <sparsa/error.hpp>

#include "core/fetch.hpp"
#include "core/instantiate.hpp"
#include "core/toolbox/on_rows.hpp"
#include "cpu/convert/sort_rows.hpp"
#include "cpu/row_parts.hpp"
#include "cpu/tasks.hpp"
#include "portable/grouping.hpp"
#include "portable/toolbox/compose.hpp"
#include "portable/toolbox/select.hpp"
#include "portable/validate.hpp"

namespace sparsa::detail {
namespace {

void check_slice(const char* axis, std::int64_t first, std::int64_t last, std::int64_t size) {
  if (first < 0 || first > last || last > size) {
    throw InvalidArgument(fmt::format(
        "cannot take the {}s from {} to before {} of a matrix with {}", axis, first, last, size));
  }
}

/// A copy of the list on `device`. Throws unless the matrix has each of its rows or columns.
template <Index I>
Buffer<I> checked(const char* axis, IndexList<I> list, std::int64_t size, Device device) {
  check_sizes<I>(list.size, size, 0);
  check_array("indices", list.data, list.size, alignof(I), list.device);
  Buffer<I> indices(list.data, list.size, list.device, device);
  const std::int64_t bad = dispatch(device, [&](auto backend) {
    return portable::first_out_of_range(backend, indices.data(), list.size, size);
  });
  if (bad < list.size) {
    throw InvalidArgument(fmt::format("cannot take {} {} of a matrix with {} {}s", axis,
                                      fetch(indices.data() + bad, device), size, axis));
  }
  return indices;
}

template <Index I>
struct Permutation {
  Buffer<I> order;
  Buffer<I> inverse;
};

template <Index I>
Permutation<I> checked_permutation(const char* axis, IndexList<I> list, std::int64_t size,
                                   Device device) {
  if (list.size != size) {
    throw InvalidArgument(
        fmt::format("a permutation of {} {}s cannot have {} elements", size, axis, list.size));
  }
  Buffer<I> order = checked(axis, list, size, device);
  auto [places, twice] = dispatch(
      device, [&](auto backend) { return portable::invert(backend, order.data(), size, size); });
  if (twice < size) {
    throw InvalidArgument(fmt::format("a permutation cannot have {} {} twice", axis, twice));
  }
  return {std::move(order), std::move(places)};
}

/// No row has a column twice.
template <Value T, Index I>
Csr<T, I> with_sorted_rows(CsrArrays<T, I> c) {
  if (c.offsets.device().is_gpu()) return canonicalize<T, I>(c.finish().view());
  const Pattern<I> a = c.pattern();
  const int parts = cpu::part_count(a);
  cpu::for_each_task(parts, parts, [&](std::int64_t part) {
    cpu::sort_rows(a.offsets, cpu::first_row(a, part, parts), cpu::first_row(a, part + 1, parts),
                   c.indices.data(), native(cpu::Backend{}, c.values.data()));
  });
  return c.finish();
}

template <Value T, Index I>
Csr<T, I> in_window(const SparseOperand<T, I>& a, portable::Window window, std::int64_t first_col,
                    std::int64_t cols) {
  return on_rows(a, [&](auto backend, auto csr) {
    return portable::copy_runs(backend, csr,
                               portable::runs_in_window(backend, pattern(csr), window), first_col,
                               cols)
        .finish();
  });
}

template <Value T, Index I>
CsrArrays<T, I> gather_rows(const SparseOperand<T, I>& a, const Buffer<I>& rows) {
  return on_rows(a, [&](auto backend, auto csr) {
    return portable::copy_runs(
        backend, csr, portable::runs_of_rows(backend, pattern(csr), rows.data(), rows.size()), 0,
        csr.cols());
  });
}

/// Looks the columns up in a table, unless that would outweigh the matrix or some come twice.
template <class Backend, Value T, Index I>
CsrArrays<T, I> gather_cols(Backend backend, CsrView<const T, I> a, const Buffer<I>& cols) {
  if (a.cols() <= a.nnz() + cols.size()) {
    const auto [places, twice] = portable::invert(backend, cols.data(), cols.size(), a.cols());
    if (twice == a.cols())
      return portable::renumber_columns(backend, a, places.data(), cols.size());
  }
  return portable::gather_columns(backend, a, cols.data(), cols.size());
}

}  // namespace

template <Value T, Index I>
Csr<T, I> Selection<T, I>::prune(const Operand& a, double threshold) {
  if (!(threshold >= 0)) {
    throw InvalidArgument(fmt::format("cannot prune at {}, which is not a magnitude", threshold));
  }
  return on_rows(a, [&](auto backend, auto csr) {
    if (csr.nnz() == 0) return Csr<T, I>(csr.rows(), csr.cols(), csr.device());
    return portable::prune(backend, csr, threshold).finish();
  });
}

template <Value T, Index I>
Csr<T, I> Selection<T, I>::band(const Operand& a, std::int64_t lowest, std::int64_t highest) {
  const auto within = [&](std::int64_t offset) { return std::clamp(offset, -a.rows(), a.cols()); };
  return in_window(a, {within(lowest), within(highest) + 1, 1}, 0, a.cols());
}

template <Value T, Index I>
Csr<T, I> Selection<T, I>::slice_rows(const Operand& a, std::int64_t first, std::int64_t last) {
  check_slice("row", first, last, a.rows());
  return on_rows(a, [&](auto backend, auto csr) {
    const Device device = csr.device();
    const I start = fetch(csr.offsets() + first, device);
    const I nnz = fetch(csr.offsets() + last, device) - start;
    CsrArrays<T, I> c(last - first, csr.cols(), nnz, device);
    portable::copy_shifted(backend, csr.offsets() + first, c.offsets.size(), -start,
                           c.offsets.data());
    copy(csr.indices() + start, device, c.indices.data(), device, nnz);
    copy(csr.values() + start, device, c.values.data(), device, nnz);
    return c.finish();
  });
}

template <Value T, Index I>
Csr<T, I> Selection<T, I>::slice_cols(const Operand& a, std::int64_t first, std::int64_t last) {
  check_slice("column", first, last, a.cols());
  return in_window(a, {first, last, 0}, first, last - first);
}

template <Value T, Index I>
Csr<T, I> Selection<T, I>::rows(const Operand& a, IndexList<I> rows) {
  return gather_rows(a, checked("row", rows, a.rows(), a.device())).finish();
}

template <Value T, Index I>
Csr<T, I> Selection<T, I>::cols(const Operand& a, IndexList<I> cols) {
  const Buffer<I> list = checked("column", cols, a.cols(), a.device());
  return on_rows(a, [&](auto backend, auto csr) {
    if (csr.nnz() == 0 || list.empty()) return Csr<T, I>(csr.rows(), list.size(), csr.device());
    CsrArrays<T, I> c = gather_cols(backend, csr, list);
    return portable::is_sorted(backend, list.data(), list.size()) ? c.finish()
                                                                  : with_sorted_rows(std::move(c));
  });
}

template <Value T, Index I>
Csr<T, I> Selection<T, I>::permute(const Operand& a, IndexList<I> rows, IndexList<I> cols) {
  const Buffer<I> row_order = checked_permutation("row", rows, a.rows(), a.device()).order;
  const Buffer<I> new_col = checked_permutation("column", cols, a.cols(), a.device()).inverse;
  CsrArrays<T, I> c = gather_rows(a, row_order);
  dispatch(a.device(), [&](auto backend) {
    portable::renumber(backend, new_col.data(), c.indices.data(), c.indices.size());
  });
  return with_sorted_rows(std::move(c));
}

#define SPARSA_INSTANTIATE(T, I) template struct Selection<T, I>;
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
