// C = A * B in two passes: count each row, allocate C exactly, and fill each row.

#include "gpu/spgemm/spgemm.hpp"

#include "core/instantiate.hpp"
#include "gpu/spgemm/narrow_product.hpp"
#include "gpu/spgemm/schedule.hpp"
#include "gpu/spgemm/spilled_rows.hpp"

namespace sparsa::gpu {
namespace {

using product::FillingOf;
using product::Lengths;
using product::NarrowProduct;
using product::Schedule;
using product::SpilledRows;

/// A product that goes row by row, as all but narrow ones do, once its rows have been counted.
template <Value T, Index I>
struct RowProduct {
  SpilledRows<T, I> spilled;
  Schedule<I> schedule;

  RowProduct(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b, Lengths<I> lengths)
      : schedule(product::make_schedule<I>(backend, pattern(a), pattern(b), sizeof(T), lengths,
                                           [&](const std::vector<I>& rows) {
                                             spilled = {backend, a, b, rows};
                                             spilled.write_lengths(backend, lengths.data);
                                           })) {}

  std::int64_t entries() const { return schedule.entries; }

  void fill(Backend backend, const FillingOf<T, I>& job) const {
    fill_rows(backend, schedule, job);
    spilled.fill(backend, job);
  }
};

template <Value T, Index I>
bool is_narrow(CsrView<const T, I> a, CsrView<const T, I> b) {
  return NarrowProduct<T, I>::suits(pattern(a), pattern(b));
}

/// Allocates C for the offsets that `counted` found, and has it filled.
template <Value T, Index I, class Counted>
Csr<T, I> finish(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                 const Counted& counted, Buffer<I>& offsets, bool wants_values = true) {
  const std::int64_t nnz = counted.entries();
  detail::check_sizes<I>(a.rows(), b.cols(), nnz);
  Buffer<I> indices(nnz, backend.device);
  Buffer<T> values(nnz, backend.device);
  counted.fill(backend, {native(backend, a), native(backend, b), offsets.data(), indices.data(),
                         native(backend, values.data()), false, wants_values});
  return {unchecked, a.rows(), b.cols(), std::move(offsets), std::move(indices), std::move(values)};
}

/// Leaves the schedule in `plan`, unless that is null or the product is narrow and has none.
template <Value T, Index I>
Csr<T, I> multiply(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                   SpgemmPlan<I>* plan, bool wants_values = true) {
  Buffer<I> offsets(a.rows() + 1, backend.device);
  if (is_narrow(a, b))
    return finish(backend, a, b, NarrowProduct<T, I>(backend, a, b, {offsets.data(), true}),
                  offsets);
  RowProduct<T, I> counted(backend, a, b, {offsets.data(), true});
  if (plan != nullptr) {
    detail::check_sizes<I>(a.rows(), b.cols(), counted.entries());
    keep_order(backend, pattern(a), pattern(b), sizeof(T), counted.schedule);
  }
  Csr<T, I> c = finish(backend, a, b, counted, offsets, wants_values);
  if (plan != nullptr) {
    plan->bytes = counted.schedule.bytes();
    plan->schedule = std::make_shared<const Schedule<I>>(std::move(counted.schedule));
  }
  return c;
}

}  // namespace

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  return multiply<T, I>(backend, a, b, nullptr);
}

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                 SpgemmPlan<I>& plan) {
  return multiply(backend, a, b, &plan);
}

template <Index I>
Csr<float, I> spgemm_pattern(Backend backend, CsrView<const float, I> a,
                             CsrView<const float, I> b) {
  return multiply<float, I>(backend, a, b, nullptr, false);
}

template <Value T, Index I>
Buffer<I> spgemm_lengths(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  Buffer<I> lengths(a.rows() + 1, backend.device);
  if (is_narrow(a, b)) {
    const NarrowProduct<T, I> counted(backend, a, b, {lengths.data(), false});
  } else {
    const RowProduct<T, I> counted(backend, a, b, {lengths.data(), false});
  }
  return lengths;
}

template <Value T, Index I>
void spgemm_values(Backend backend, const SpgemmPlan<I>& plan, CsrView<const T, I> a,
                   CsrView<const T, I> b, CsrView<T, I> c) {
  // With `has_pattern` set, the indices are only read.
  const FillingOf<T, I> job{native(backend, a),          native(backend, b),          c.offsets(),
                            const_cast<I*>(c.indices()), native(backend, c.values()), true};
  if (is_narrow(a, b)) return NarrowProduct<T, I>(backend, a, b, {}).fill(backend, job);
  fill_rows(backend, *plan.schedule, job);
  SpilledRows<T, I>(backend, a, b, plan.schedule->spilled_rows).fill(backend, job);
}

#define SPARSA_INSTANTIATE(T, I)                                                                \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>);                 \
  template Buffer<I> spgemm_lengths(Backend, CsrView<const T, I>, CsrView<const T, I>);         \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>, SpgemmPlan<I>&); \
  template void spgemm_values(Backend, const SpgemmPlan<I>&, CsrView<const T, I>,               \
                              CsrView<const T, I>, CsrView<T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_PATTERN(I) \
  template Csr<float, I> spgemm_pattern(Backend, CsrView<const float, I>, CsrView<const float, I>);
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE_PATTERN)

}  // namespace sparsa::gpu
