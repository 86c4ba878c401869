#include "cpu/convert/convert.hpp"

#include <algorithm>

#include <sparsa/convert.hpp>

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"

namespace sparsa::cpu {

template <Value T, Index I>
Csr<T, I> compress(Backend backend, CooView<const T, I> a) {
  const auto position = [&](I k) { return std::pair(a.row_indices()[k], a.col_indices()[k]); };
  std::vector<I> order(a.nnz());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, position);

  auto offsets = Buffer<I>::zeros(a.rows() + 1, backend.device);
  std::vector<I> indices;
  std::vector<T> values;
  for (std::size_t k = 0; k < order.size(); ++k) {
    if (k > 0 && position(order[k]) == position(order[k - 1])) {
      values.back() += a.values()[order[k]];
      continue;
    }
    ++offsets.data()[a.row_indices()[order[k]]];
    indices.push_back(a.col_indices()[order[k]]);
    values.push_back(a.values()[order[k]]);
  }
  exclusive_scan(backend, offsets.data(), offsets.size());
  return {unchecked,
          a.rows(),
          a.cols(),
          std::move(offsets),
          {indices, backend.device},
          {values, backend.device}};
}

template <Value T, Index I>
Csr<T, I> transpose(Backend backend, CsrView<const T, I> a) {
  return compress(backend,
                  std::as_const(static_cast<const Coo<T, I>&>(to_coo(a.transpose()))).view());
}

#define SPARSA_INSTANTIATE(T, I)                              \
  template Csr<T, I> transpose(Backend, CsrView<const T, I>); \
  template Csr<T, I> compress(Backend, CooView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
