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
  Product(Pattern<I> a, Pattern<I> b, const Schedule<I>& schedule)
      : a_(a), b_(b), schedule_(schedule) {
    too_wide_ = too_wide(b, schedule_.threads());
    if (too_wide_ && schedule_.work_in_many > 0) {
      // Two columns that were neighbours still are, so the likeness of rows holds.
      b_ = used_columns_.emplace(b).pattern();
      too_wide_ = false;
    }
    masks_ = RowMasks<I>::if_worthwhile(b_, schedule_.work_in_many);
  }

  /// Runs `pass(factors, queue, task_sizes)` on each thread, and returns the sum of the sizes.
  template <class Pass>
  std::int64_t count(Pass pass) {
    task_starts_.resize(schedule_.tasks() + 1);
    run_workers(schedule_.tasks(), schedule_.threads(),
                [&](TaskQueue& queue) { pass(factors(), queue, task_starts_.data() + 1); });
    std::inclusive_scan(task_starts_.begin(), task_starts_.end(), task_starts_.begin());
    return task_starts_.back();
  }

  /// Runs `pass(factors, queue, task_starts)`, which writes `indices`, on each thread.
  template <class Pass>
  void fill(I* indices, Pass pass) const {
    run_workers(schedule_.tasks(), schedule_.threads(),
                [&](TaskQueue& queue) { pass(factors(), queue, task_starts_.data()); });
    if (used_columns_) used_columns_->restore(indices, static_cast<I>(task_starts_.back()));
  }

 private:
  Factors<I> factors() const {
    return {a_, b_, &schedule_, masks_.empty() ? nullptr : &masks_, too_wide_};
  }

  Pattern<I> a_;
  Pattern<I> b_;
  const Schedule<I>& schedule_;
  bool too_wide_;
  std::optional<UsedColumns<I>> used_columns_;
  RowMasks<I> masks_;
  std::vector<std::int64_t> task_starts_;
};

}  // namespace

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                 Schedule<I>& schedule) {
  using V = Native<Backend, T>;
  const auto passes = RowPasses<V, I>::best();
  schedule = {pattern(a), pattern(b)};
  Product<I> product(pattern(a), pattern(b), schedule);
  constexpr std::int64_t always_affordable = (3 << 20) / (sizeof(T) + sizeof(I));
  Drafts<V, I> drafts(schedule, a.nnz() + b.nnz() + always_affordable);

  Buffer<I> offsets(a.rows() + 1, backend.device);
  offsets.data()[0] = 0;
  I* const lengths = offsets.data() + 1;
  Values<V> values{native(backend, a.values()), native(backend, b.values()), nullptr};
  const std::int64_t nnz = product.count([&](const auto& factors, TaskQueue& queue, auto* sizes) {
    passes.draft(factors, queue, lengths, sizes, values, drafts);
  });
  detail::check_sizes<I>(a.rows(), b.cols(), nnz);

  Buffer<I> indices(nnz, backend.device);
  Buffer<T> sums(nnz, backend.device);
  values.c = native(backend, sums.data());
  product.fill(indices.data(), [&](const auto& factors, TaskQueue& queue, const auto* starts) {
    passes.fill(factors, queue, starts, lengths, indices.data(), values, drafts);
  });
  return {unchecked, a.rows(), b.cols(), std::move(offsets), std::move(indices), std::move(sums)};
}

template <Index I>
std::int64_t spgemm_nnz(Backend backend, Pattern<I> a, Pattern<I> b) {
  Buffer<I> lengths(a.rows, backend.device);
  const Schedule<I> schedule(a, b);
  return Product<I>(a, b, schedule).count([&](const auto& factors, TaskQueue& queue, auto* sizes) {
    count_rows(factors, queue, lengths.data(), sizes);
  });
}

template <Value T, Index I>
void spgemm_values(Backend backend, const Schedule<I>& schedule, CsrView<const T, I> a,
                   CsrView<const T, I> b, CsrView<T, I> c) {
  const Factors<I> factors{pattern(a), pattern(b), &schedule, nullptr,
                           too_wide(pattern(b), schedule.threads())};
  using V = Native<Backend, T>;
  const Values<V> values{native(backend, a.values()), native(backend, b.values()),
                         native(backend, c.values())};
  run_workers(schedule.tasks(), schedule.threads(), [&](TaskQueue& queue) {
    RowPasses<V, I>::best().refill(factors, queue, pattern(c), values);
  });
}

#define SPARSA_INSTANTIATE_NNZ(I) template std::int64_t spgemm_nnz(Backend, Pattern<I>, Pattern<I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_NNZ)

#define SPARSA_INSTANTIATE(T, I)                                                              \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>, Schedule<I>&); \
  template void spgemm_values(Backend, const Schedule<I>&, CsrView<const T, I>,               \
                              CsrView<const T, I>, CsrView<T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
