#include "cpu/spgemm/spgemm.hpp"

#include <map>

#include "core/instantiate.hpp"

namespace sparsa::cpu {

template <Value T, Index I>
Csr<T, I> spgemm(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b) {
  std::vector<I> offsets{0};
  std::vector<I> indices;
  std::vector<T> values;
  for (I i = 0; i < a.rows(); ++i) {
    std::map<I, T> row;
    for (I p = a.offsets()[i]; p < a.offsets()[i + 1]; ++p) {
      const I k = a.indices()[p];
      for (I q = b.offsets()[k]; q < b.offsets()[k + 1]; ++q) {
        row[b.indices()[q]] += a.values()[p] * b.values()[q];
      }
    }
    detail::check_sizes<I>(a.rows(), b.cols(), std::ssize(indices) + std::ssize(row));
    for (const auto& [col, value] : row) {
      indices.push_back(col);
      values.push_back(value);
    }
    offsets.push_back(static_cast<I>(indices.size()));
  }
  const Device cpu = backend.device;
  return {unchecked, a.rows(), b.cols(), {offsets, cpu}, {indices, cpu}, {values, cpu}};
}

#define SPARSA_INSTANTIATE(T, I) \
  template Csr<T, I> spgemm(Backend, CsrView<const T, I>, CsrView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
