// C = A * B in two passes: count each row, allocate C exactly, and fill each row.

#include "gpu/spgemm/spgemm.hpp"

#include "core/instantiate.hpp"
#include "gpu/runtime/algorithms.hpp"
#include "gpu/spgemm/schedule.hpp"
#include "gpu/spgemm/spilled_rows.hpp"

namespace sparsa::gpu {

using namespace product;

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  Buffer<I> offsets(a.rows() + 1, backend.device);
  const Schedule<I> schedule =
      make_schedule(backend, pattern(a), pattern(b), sizeof(T), offsets.data());
  const SpilledRows<T, I> spilled(backend, a, b, schedule.spilled_rows);
  spilled.write_lengths(backend, offsets.data());

  const std::int64_t nnz = schedule.entries + spilled.entries();
  detail::check_sizes<I>(a.rows(), b.cols(), nnz);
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
  return {unchecked, a.rows(), b.cols(), std::move(offsets), std::move(indices), std::move(values)};
}

#define SPARSA_INSTANTIATE(T, I) \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::gpu
