// The rows of C are counted first, so that the host's arrays are allocated once, and each slab is
// copied straight to its place. How much scratch a slab needs is up to the kernels, so one that
// runs out of memory is halved.

#include "core/slabs.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include <sparsa/error.hpp>
#include <sparsa/spgemm.hpp>

#include "core/as_csr.hpp"
#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "gpu/spgemm/spgemm.hpp"

namespace sparsa::detail {
namespace {

/// Cuts A into slabs.
template <Value T, Index I>
class Slabs {
 public:
  explicit Slabs(CsrView<const T, I> a)
      : a_(a), offsets_(a.offsets(), a.rows() + 1, a.device(), Device::cpu()) {}

  const I* offsets() const { return offsets_.data(); }

  /// Calls `work(first_row, slab)` for slabs that cover A's entries. Rows and their `costs`, which
  /// are offsets, count towards a slab's size, which is at most `budget` unless it is one row.
  template <class Work>
  void for_each(const I* costs, std::int64_t budget, Work work) const {
    const Pattern<I> rest{static_cast<I>(a_.rows()), 0, 0, costs, nullptr};
    const auto before = [&](I row) { return std::int64_t{costs[row]} + row; };
    for (I first = 0; first < rest.rows;) {
      I last = first_row_from(rest, before(first) + budget);
      if (last > first + 1 && before(last) - before(first) > budget) --last;
      try {
        if (offsets()[last] > offsets()[first]) with_slab(first, last, work);
        first = last;
      } catch (const OutOfMemory& error) {
        if (last == first + 1) {
          throw OutOfMemory(fmt::format("row {} of the product does not fit beside its factors: {}",
                                        first, error.what()));
        }
        budget = (before(last) - before(first)) / 2;
      }
    }
  }

 private:
  template <class Work>
  void with_slab(I first, I last, Work& work) const {
    const I start = offsets()[first];
    std::vector<I> from_zero(offsets() + first, offsets() + last + 1);
    for (I& offset : from_zero) offset -= start;
    const Buffer<I> slab_offsets(from_zero, a_.device());
    const Pattern<I> slab{last - first, static_cast<I>(a_.cols()), from_zero.back(),
                          slab_offsets.data(), a_.indices() + start};
    work(first, with_values(slab, a_.values() + start, a_.device()));
  }

  CsrView<const T, I> a_;
  Buffer<I> offsets_;
};

template <Value T, Index I>
Csr<T, I> stream_product(gpu::Backend backend, CsrView<const T, I> a, CsrView<const T, I> b,
                         const Progress& progress) {
  const Device gpu = backend.device;
  const Device host = Device::cpu();
  if (b.nnz() == 0) return {a.rows(), b.cols(), host};
  const Slabs<T, I> slabs(a);

  auto offsets = Buffer<I>::zeros(a.rows() + 1, host);
  I* const starts = offsets.data();
  slabs.for_each(slabs.offsets(), a.rows() + a.nnz(), [&](I first, CsrView<const T, I> slab) {
    copy<I>(spgemm_lengths(backend, slab, b).data(), gpu, starts + first + 1, host, slab.rows());
  });
  const std::int64_t nnz = std::accumulate(starts, starts + offsets.size(), std::int64_t{0});
  check_sizes<I>(a.rows(), b.cols(), nnz);
  std::inclusive_scan(starts, starts + offsets.size(), starts);

  Buffer<I> indices(nnz, host);
  Buffer<T> values(nnz, host);
  // Larger slabs would be no faster, and would make progress coarse.
  constexpr std::size_t most_slab_bytes = std::size_t{1} << 30;
  const std::size_t slab_bytes = std::min(gpu.available_memory() / 2, most_slab_bytes);
  const std::int64_t budget = std::max<std::size_t>(slab_bytes / (sizeof(T) + sizeof(I)), 1);
  slabs.for_each(starts, budget, [&](I first, CsrView<const T, I> slab) {
    const Csr<T, I> part = spgemm(backend, slab, b);
    copy(part.indices(), gpu, indices.data() + starts[first], host, part.nnz());
    copy(part.values(), gpu, values.data() + starts[first], host, part.nnz());
    const std::int64_t done = starts[first] + part.nnz();
    if (progress && done < nnz) progress(static_cast<double>(done) / static_cast<double>(nnz));
  });
  return {unchecked, a.rows(), b.cols(), std::move(offsets), std::move(indices), std::move(values)};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> multiply_in_slabs(CsrView<const T, I> a, CsrView<const T, I> b,
                            const Progress& progress) {
  return dispatch(a.device(), [&](auto backend) -> Csr<T, I> {
    if constexpr (std::same_as<decltype(backend), gpu::Backend>) {
      return stream_product(backend, a, b, progress);
    } else {
      return a * b;
    }
  });
}

#define SPARSA_INSTANTIATE(T, I) \
  template Csr<T, I> multiply_in_slabs(CsrView<const T, I>, CsrView<const T, I>, const Progress&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
