// C = A * B in two passes: count each row, allocate C exactly, and fill each row.

#include "gpu/spgemm/spgemm.hpp"

#include "core/instantiate.hpp"
#include "gpu/runtime/algorithms.hpp"
#include "gpu/spgemm/schedule.hpp"
#include "gpu/spgemm/spilled_rows.hpp"

namespace sparsa::gpu {
namespace {

using product::FillingOf;
using product::Schedule;
using product::SpilledRows;

/// A product whose rows have been counted.
template <Value T, Index I>
struct Counted {
  Buffer<I> lengths;
  Schedule<I> schedule;
  SpilledRows<T, I> spilled;

  Counted(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b)
      : lengths(a.rows() + 1, backend.device),
        schedule(
            product::make_schedule(backend, pattern(a), pattern(b), sizeof(T), lengths.data())),
        spilled(backend, a, b, schedule.spilled_rows) {
    spilled.write_lengths(backend, lengths.data());
  }

  /// Uses up the lengths.
  Csr<T, I> fill(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
    const std::int64_t nnz = schedule.entries + spilled.entries();
    detail::check_sizes<I>(a.rows(), b.cols(), nnz);
    Buffer<I> offsets = std::move(lengths);
    exclusive_scan(backend, offsets.data(), offsets.size());
    Buffer<I> indices(nnz, backend.device);
    Buffer<T> values(nnz, backend.device);

    const FillingOf<T, I> job{native(backend, a),
                              native(backend, b),
                              offsets.data(),
                              indices.data(),
                              native(backend, values.data()),
                              false};
    fill_rows(backend, schedule, job);
    spilled.fill(backend, job);
    return {unchecked,          a.rows(),           b.cols(),
            std::move(offsets), std::move(indices), std::move(values)};
  }
};

}  // namespace

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  return Counted<T, I>(backend, a, b).fill(backend, a, b);
}

template <Value T, Index I>
Buffer<I> spgemm_lengths(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  return Counted<T, I>(backend, a, b).lengths;
}

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                 SpgemmPlan<I>& plan) {
  Counted<T, I> counted(backend, a, b);
  Csr<T, I> c = counted.fill(backend, a, b);
  counted.schedule.drop_pattern_work();
  plan.bytes = counted.schedule.bytes();
  plan.schedule = std::make_shared<const Schedule<I>>(std::move(counted.schedule));
  return c;
}

template <Value T, Index I>
void spgemm_values(Backend backend, const SpgemmPlan<I>& plan, CsrView<const T, I> a,
                   CsrView<const T, I> b, CsrView<T, I> c) {
  const SpilledRows<T, I> spilled(backend, a, b, plan.schedule->spilled_rows);
  // With `has_pattern` set, the indices are only read.
  const FillingOf<T, I> job{native(backend, a),          native(backend, b),          c.offsets(),
                            const_cast<I*>(c.indices()), native(backend, c.values()), true};
  fill_rows(backend, *plan.schedule, job);
  spilled.fill(backend, job);
}

#define SPARSA_INSTANTIATE(T, I)                                                                \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>);                 \
  template Buffer<I> spgemm_lengths(Backend, CsrView<const T, I>, CsrView<const T, I>);         \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>, SpgemmPlan<I>&); \
  template void spgemm_values(Backend, const SpgemmPlan<I>&, CsrView<const T, I>,               \
                              CsrView<const T, I>, CsrView<T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
