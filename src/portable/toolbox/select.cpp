#include "portable/toolbox/select.hpp"

#include <atomic>

#include "portable/entries.hpp"
#include "portable/grouping.hpp"
#include "portable/segments.hpp"

namespace sparsa::portable {
namespace {

template <Index I>
struct Run {
  I first;
  I last;
};

/// Row r is the entries `run_of(r)`.
template <Index I, class Backend, class RunOf>
Runs<I> find_runs(Backend backend, std::int64_t rows, std::int64_t cols, RunOf run_of) {
  detail::check_sizes<I>(rows, cols, 0);
  Runs<I> runs{{rows, backend.device}, {rows + 1, backend.device}, 0};
  I* const sources = runs.sources.data();
  I* const lengths = runs.offsets.data();
  for_each(backend, rows + 1, [=] SPARSA_KERNEL(std::int64_t row) {
    const Run<I> run = row < rows ? run_of(row) : Run<I>{0, 0};
    if (row < rows) sources[row] = run.first;
    lengths[row] = run.last - run.first;
  });
  runs.nnz = sum_of(backend, runs.offsets);
  detail::check_sizes<I>(rows, cols, runs.nnz);
  exclusive_scan(backend, lengths, rows + 1);
  return runs;
}

/// Takes a square root only where the two parts leave it in doubt.
template <class V>
SPARSA_HOST_DEVICE bool is_at_most(V x, double threshold) {
  if constexpr (RealValue<V>) {
    return abs(x) <= threshold;
  } else {
    const double re = abs(x.re);
    const double im = abs(x.im);
    return re <= threshold && im <= threshold &&
           (re + im < threshold || std::hypot(re, im) <= threshold);
  }
}

/// For a place that other threads may be writing too: one of the values stays.
template <Index I>
SPARSA_KERNEL void store_contested(I& place, I value) {
#ifdef SPARSA_GPU_PASS
  place = value;
#else
  std::atomic_ref(place).store(value, std::memory_order_relaxed);
#endif
}

/// Where each column is in a sorted list of columns.
template <Index I>
struct ColumnFinder {
  const I* sorted;
  I count;
  const I* table;  ///< The answers for all columns; null where they would outweigh the matrix.

  SPARSA_HOST_DEVICE Run<I> operator()(I col) const {
    if (table != nullptr) return {table[col], table[col + 1]};
    const I first = lower_bound(sorted, I{0}, count, col);
    return {first, lower_bound(sorted, first, count, col + 1)};
  }
};

/// The entries k for which `stays(k)` is 1, in the columns `new_col(column)`.
template <class Backend, Value T, Index I, class Stays, class NewCol>
CsrArrays<T, I> filtered(Backend backend, CsrView<const T, I> a, std::int64_t cols, Stays stays,
                         NewCol new_col) {
  const auto in = native(backend, a);
  const auto outputs = count_outputs(backend, pattern(a), stays);
  CsrArrays<T, I> c(a.rows(), cols, outputs.total, backend.device);
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  fill_outputs(backend, pattern(a), outputs, stays, c.offsets.data(),
               [=] SPARSA_KERNEL(std::int64_t k, I at) {
                 indices[at] = new_col(in.indices[k]);
                 values[at] = in.values[k];
               });
  return c;
}

}  // namespace

template <class Backend, Index I>
Runs<I> runs_in_window(Backend backend, Pattern<I> a, Window window) {
  return find_runs<I>(backend, a.rows, a.cols, [=] SPARSA_KERNEL(std::int64_t row) {
    const std::int64_t shift = window.slope * row;
    I first = a.offsets[row];
    I last = a.offsets[row + 1];
    if (window.first + shift > 0) first = lower_bound(a.indices, first, last, window.first + shift);
    if (window.last < a.cols - shift) {
      last = lower_bound(a.indices, first, last, window.last + shift);
    }
    return Run<I>{first, last};
  });
}

template <class Backend, Index I>
Runs<I> runs_of_rows(Backend backend, Pattern<I> a, const I* rows, std::int64_t count) {
  return find_runs<I>(backend, count, a.cols, [=] SPARSA_KERNEL(std::int64_t i) {
    return Run<I>{a.offsets[rows[i]], a.offsets[rows[i] + 1]};
  });
}

template <class Backend, Value T, Index I>
CsrArrays<T, I> copy_runs(Backend backend, CsrView<const T, I> a, Runs<I> runs,
                          std::int64_t first_col, std::int64_t cols) {
  CsrArrays<T, I> c(std::move(runs.offsets), cols, runs.nnz);
  const auto in = native(backend, a);
  const I* const sources = runs.sources.data();
  const I* const offsets = c.offsets.data();
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  const auto shift = static_cast<I>(first_col);
  for_each_run(backend, c.pattern(), [=] SPARSA_KERNEL(I row, I first, I last) {
    const std::int64_t ahead = sources[row] - offsets[row];
    const I left = shift;
    for (std::int64_t k = first; k < last; ++k) {
      indices[k] = in.indices[k + ahead] - left;
      values[k] = in.values[k + ahead];
    }
  });
  return c;
}

template <class Backend, Value T, Index I>
CsrArrays<T, I> prune(Backend backend, CsrView<const T, I> a, double threshold) {
  const auto in = native(backend, a);
  const auto stays = [=]
      SPARSA_KERNEL(std::int64_t k) -> int { return !is_at_most(in.values[k], threshold); };
  return filtered(backend, a, a.cols(), stays, [] SPARSA_KERNEL(I col) -> I { return col; });
}

template <class Backend, Value T, Index I>
CsrArrays<T, I> gather_columns(Backend backend, CsrView<const T, I> a, const I* cols,
                               std::int64_t count) {
  Buffer<I> sorted(cols, count, backend.device, backend.device);
  Buffer<I> order = iota<I>(backend, count);
  sort_by_key(backend, sorted, order, a.cols());
  const Buffer<I> table = a.cols() <= a.nnz() + count
                              ? offsets_of(backend, sorted.data(), count, a.cols())
                              : Buffer<I>();
  const ColumnFinder<I> find{sorted.data(), static_cast<I>(count), table.data()};

  const auto in = native(backend, a);
  const auto copies = [=] SPARSA_KERNEL(std::int64_t k) {
    const Run<I> places = find(in.indices[k]);
    return places.last - places.first;
  };
  const auto outputs = count_outputs(backend, pattern(a), copies);
  CsrArrays<T, I> c(a.rows(), count, outputs.total, backend.device);
  const I* const new_col = order.data();
  I* const indices = c.indices.data();
  auto* const values = native(backend, c.values.data());
  fill_outputs(backend, pattern(a), outputs, copies, c.offsets.data(),
               [=] SPARSA_KERNEL(std::int64_t k, I at) {
                 const Run<I> places = find(in.indices[k]);
                 for (I place = places.first; place < places.last; ++place, ++at) {
                   indices[at] = new_col[place];
                   values[at] = in.values[k];
                 }
               });
  return c;
}

template <class Backend, Value T, Index I>
CsrArrays<T, I> renumber_columns(Backend backend, CsrView<const T, I> a, const I* new_col,
                                 std::int64_t cols) {
  const auto in = native(backend, a);
  const auto stays = [=]
      SPARSA_KERNEL(std::int64_t k) -> int { return new_col[in.indices[k]] >= 0; };
  return filtered(backend, a, cols, stays, [=] SPARSA_KERNEL(I col) -> I { return new_col[col]; });
}

template <class Backend, Index I>
void renumber(Backend backend, const I* new_number, I* numbers, std::int64_t count) {
  for_each(backend, count,
           [=] SPARSA_KERNEL(std::int64_t k) { numbers[k] = new_number[numbers[k]]; });
}

template <class Backend, Index I>
Inverse<I> invert(Backend backend, const I* numbers, std::int64_t count, std::int64_t limit) {
  Buffer<I> places(limit, backend.device);
  I* const place_of = places.data();
  for_each(backend, limit, [=] SPARSA_KERNEL(std::int64_t number) { place_of[number] = -1; });
  for_each(backend, count, [=] SPARSA_KERNEL(std::int64_t k) {
    store_contested(place_of[numbers[k]], static_cast<I>(k));
  });
  const auto if_displaced = [=] SPARSA_KERNEL(std::int64_t k) -> std::int64_t {
    return place_of[numbers[k]] != k ? numbers[k] : limit;
  };
  return {std::move(places), reduce(backend, count, limit, Min{}, if_displaced)};
}

#define SPARSA_INSTANTIATE(T, I)                                                                  \
  template CsrArrays<T, I> copy_runs(Target, CsrView<const T, I>, Runs<I>, std::int64_t,          \
                                     std::int64_t);                                               \
  template CsrArrays<T, I> prune(Target, CsrView<const T, I>, double);                            \
  template CsrArrays<T, I> renumber_columns(Target, CsrView<const T, I>, const I*, std::int64_t); \
  template CsrArrays<T, I> gather_columns(Target, CsrView<const T, I>, const I*, std::int64_t);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_PATTERN(I)                                        \
  template Runs<I> runs_in_window(Target, Pattern<I>, Window);               \
  template Runs<I> runs_of_rows(Target, Pattern<I>, const I*, std::int64_t); \
  template void renumber(Target, const I*, I*, std::int64_t);                \
  template Inverse<I> invert(Target, const I*, std::int64_t, std::int64_t);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERN)

}  // namespace sparsa::portable
