#include "mpi/global_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/instantiate.hpp"
#include "mpi/halo.hpp"
#include "mpi/numbering.hpp"

namespace sparsa::mpi {
namespace {

constexpr Device host = Device::cpu();

template <Index To, Index From>
Buffer<To> converted(const From* indices, std::int64_t count) {
  Buffer<To> result(count, host);
  std::copy_n(indices, count, result.data());
  return result;
}

}  // namespace

template <Value T, Index I>
Csr<T, I> from_global_rows(const Partition& cols, sparsa::CsrView<const T, std::int64_t> a,
                           Device device) {
  if (a.device().is_gpu()) {
    return from_global_rows<T, I>(cols, sparsa::Csr<T, std::int64_t>(a, host).view(), device);
  }
  sparsa::detail::check_length("this rank's columns", a.cols(), cols.size());
  sparsa::detail::check_sizes<I>(a.rows(), 0, a.nnz());
  const Ids ids(a.indices(), a.nnz());
  Numbering numbering(cols, {ids});
  sparsa::Csr<T, I> local(unchecked, a.rows(), numbering.columns().count(),
                          placed(converted<I>(a.offsets(), a.rows() + 1), device),
                          placed(numbering.of<I>(ids), device),
                          {a.values(), a.nnz(), host, device});
  return {unchecked, Partition::of_counts(cols.communicator(), a.rows()),
          std::move(numbering).columns(), std::move(local)};
}

template <Value T, Index I>
sparsa::Csr<T, std::int64_t> global_rows(sparsa::CsrView<const T, I> a, const Columns& columns) {
  if (a.device().is_gpu()) return global_rows<T, I>(sparsa::Csr<T, I>(a, host).view(), columns);
  Buffer<std::int64_t> ids(a.nnz(), host);
  std::transform(a.indices(), a.indices() + a.nnz(), ids.data(),
                 [&](I col) { return columns.global(col); });
  return {unchecked,
          a.rows(),
          columns.parts.size(),
          converted<std::int64_t>(a.offsets(), a.rows() + 1),
          std::move(ids),
          {a.values(), a.nnz(), host, host}};
}

template <Value T>
sparsa::Csr<T, std::int64_t> moved_rows(const sparsa::Csr<T, std::int64_t>& a,
                                        const Exchange& rows) {
  std::vector<std::int64_t> lengths(a.rows() + 1);
  std::adjacent_difference(a.offsets(), a.offsets() + a.rows() + 1, lengths.begin());
  auto offsets = Buffer<std::int64_t>::zeros(rows.received() + 1, host);
  rows.run(lengths.data() + 1, offsets.data() + 1, 0, sizeof(std::int64_t), host);
  std::inclusive_scan(offsets.data(), offsets.data() + offsets.size(), offsets.data());

  const Exchange entries = rows.expanded(lengths.data() + 1);
  return {unchecked,          rows.received(),      a.cols(),
          std::move(offsets), entries(a.indices()), entries(a.values())};
}

#define SPARSA_INSTANTIATE(T, I)                                                                \
  template Csr<T, I> from_global_rows(const Partition&, sparsa::CsrView<const T, std::int64_t>, \
                                      Device);                                                  \
  template sparsa::Csr<T, std::int64_t> global_rows(sparsa::CsrView<const T, I>, const Columns&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

#define SPARSA_INSTANTIATE_MOVE(T)                                                      \
  template sparsa::Csr<T, std::int64_t> moved_rows(const sparsa::Csr<T, std::int64_t>&, \
                                                   const Exchange&);
SPARSA_FOR_EACH_VALUE(SPARSA_INSTANTIATE_MOVE)

}  // namespace sparsa::mpi
