// C = A * B row by row, in three passes: a schedule sorts the rows into kinds and tasks, a count
// sizes the result exactly, and a fill writes each row once, in place and in order. The bits of the
// result depend on neither the threads nor the instruction set.

#include "cpu/spgemm/spgemm.hpp"

#include <numeric>
#include <optional>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/spgemm/rows.hpp"
#include "cpu/spgemm/used_columns.hpp"

namespace sparsa::cpu {
namespace {

/// Whether the threads' column sets, at 3 or 4 bits a column, would outweigh B.
template <Index I>
bool too_wide(Pattern<I> b, int threads) {
  constexpr std::int64_t always_affordable = 2 << 20;
  return b.cols / 2 > (8 * std::int64_t{b.nnz} + always_affordable) / threads;
}

/// The pattern work of one product.
template <Index I>
class Product {
 public:
  Product(Pattern<I> a, Pattern<I> b) : a_(a), b_(b), schedule_(a, b) {
    too_wide_ = too_wide(b, schedule_.threads);
    if (too_wide_ && schedule_.products_in_many > 0) {
      // Two columns that were neighbours still are, so the likeness of rows holds.
      b_ = used_columns_.emplace(b).pattern();
      too_wide_ = false;
    }
    masks_ = RowMasks<I>::if_worthwhile(b_, schedule_.products_in_many);
  }

  /// Writes the length of each row, and returns their sum.
  std::int64_t count(I* lengths) {
    task_starts_.resize(schedule_.tasks() + 1);
    run_workers(schedule_.tasks(), schedule_.threads, [&](TaskQueue& queue) {
      count_rows(factors(), queue, lengths, task_starts_.data() + 1);
    });
    std::inclusive_scan(task_starts_.begin(), task_starts_.end(), task_starts_.begin());
    return task_starts_.back();
  }

  /// Turns the lengths into the offsets of the rows' ends, and writes the entries.
  template <class V>
  void fill(I* lengths, I* indices, Values<V> values) const {
    run_workers(schedule_.tasks(), schedule_.threads, [&](TaskQueue& queue) {
      fill_rows(factors(), queue, task_starts_.data(), lengths, indices, values);
    });
    if (used_columns_) used_columns_->restore(indices, static_cast<I>(task_starts_.back()));
  }

 private:
  Factors<I> factors() const {
    return {a_, b_, &schedule_, masks_.empty() ? nullptr : &masks_, too_wide_};
  }

  Pattern<I> a_;
  Pattern<I> b_;
  Schedule<I> schedule_;
  bool too_wide_;
  std::optional<UsedColumns<I>> used_columns_;
  RowMasks<I> masks_;
  std::vector<std::int64_t> task_starts_;
};

template <Value T>
auto native_values(Backend backend, const T* a, const T* b, T* c) {
  return Values<Native<Backend, T>>{native(backend, a), native(backend, b), native(backend, c)};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  Product<I> product(pattern(a), pattern(b));
  Buffer<I> offsets(a.rows() + 1, backend.device);
  offsets.data()[0] = 0;
  const std::int64_t nnz = product.count(offsets.data() + 1);
  detail::check_sizes<I>(a.rows(), b.cols(), nnz);

  Buffer<I> indices(nnz, backend.device);
  Buffer<T> values(nnz, backend.device);
  product.fill(offsets.data() + 1, indices.data(),
               native_values(backend, a.values(), b.values(), values.data()));
  return {unchecked, a.rows(), b.cols(), std::move(offsets), std::move(indices), std::move(values)};
}

template <Index I>
std::int64_t spgemm_nnz(Backend backend, Pattern<I> a, Pattern<I> b) {
  Buffer<I> lengths(a.rows, backend.device);
  return Product<I>(a, b).count(lengths.data());
}

template <Value T, Index I>
void spgemm_values(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, CsrView<T, I> c) {
  const Schedule<I> schedule(pattern(a), pattern(b));
  const Factors<I> factors{pattern(a), pattern(b), &schedule, nullptr,
                           too_wide(pattern(b), schedule.threads)};
  run_workers(schedule.tasks(), schedule.threads, [&](TaskQueue& queue) {
    refill_rows(factors, queue, pattern(c),
                native_values(backend, a.values(), b.values(), c.values()));
  });
}

#define SPARSA_INSTANTIATE_NNZ(I) template std::int64_t spgemm_nnz(Backend, Pattern<I>, Pattern<I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_NNZ)

#define SPARSA_INSTANTIATE(T, I)                                                \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>); \
  template void spgemm_values(Backend, CsrView<const T, I>, CsrView<const T, I>, CsrView<T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
