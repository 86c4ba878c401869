#include "support/typed.hpp"

#include <algorithm>

#include "core/instantiate.hpp"

namespace sparsa::test {
namespace {

template <Index I>
Buffer<I> upload_indices(const std::vector<std::int64_t>& indices, Device device) {
  return {std::vector<I>(indices.begin(), indices.end()), device};
}

template <class Wide, class Element>
std::vector<Wide> download_as(const Element* data, std::int64_t count, Device device) {
  std::vector<Element> host(count);
  copy(data, device, host.data(), Device::cpu(), count);
  return {host.begin(), host.end()};
}

}  // namespace

template <Value T, Index I>
Csr<T, I> upload(const Reference& a, Device device) {
  std::vector<T> values(a.nnz());
  std::ranges::transform(a.values, values.begin(), narrow<T>);
  return {unchecked,
          a.rows,
          a.cols,
          upload_indices<I>(a.offsets, device),
          upload_indices<I>(a.indices, device),
          {values, device}};
}

template <Value T, Index I>
Coo<T, I> upload(std::int64_t rows, std::int64_t cols, const std::vector<Triplet>& triplets,
                 Device device) {
  std::vector<I> row_indices(triplets.size());
  std::vector<I> col_indices(triplets.size());
  std::vector<T> values(triplets.size());
  for (std::size_t k = 0; k < triplets.size(); ++k) {
    row_indices[k] = static_cast<I>(triplets[k].row);
    col_indices[k] = static_cast<I>(triplets[k].col);
    values[k] = narrow<T>(triplets[k].value);
  }
  return {rows, cols, row_indices, col_indices, values, device};
}

template <Value T, Index I>
Reference download(const Csr<T, I>& a) {
  return {a.rows(), a.cols(), download_as<std::int64_t>(a.offsets(), a.rows() + 1, a.device()),
          download_as<std::int64_t>(a.indices(), a.nnz(), a.device()),
          download_as<Scalar>(a.values(), a.nnz(), a.device())};
}

template <Value T, Index I>
std::vector<Triplet> download(const Coo<T, I>& a) {
  const auto rows = download_as<std::int64_t>(a.row_indices(), a.nnz(), a.device());
  const auto cols = download_as<std::int64_t>(a.col_indices(), a.nnz(), a.device());
  const auto values = download_as<Scalar>(a.values(), a.nnz(), a.device());
  std::vector<Triplet> triplets(a.nnz());
  for (std::int64_t k = 0; k < a.nnz(); ++k) triplets[k] = {rows[k], cols[k], values[k]};
  return triplets;
}

#define SPARSA_INSTANTIATE(T, I)                                                              \
  template Csr<T, I> upload(const Reference&, Device);                                        \
  template Coo<T, I> upload(std::int64_t, std::int64_t, const std::vector<Triplet>&, Device); \
  template Reference download(const Csr<T, I>&);                                              \
  template std::vector<Triplet> download(const Coo<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::test
