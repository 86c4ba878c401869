#include "cpu/spgemm/used_columns.hpp"

#include "core/instantiate.hpp"
#include "cpu/primitives.hpp"
#include "cpu/sort.hpp"

namespace sparsa::cpu {

template <Index I>
UsedColumns<I>::UsedColumns(Pattern<I> a) : pattern_(a) {
  SortedCopy<I> sorted(a.indices, a.nnz, a.cols);
  originals_ = std::move(sorted.keys);
  indices_ = {a.nnz, Device::cpu()};
  I* const columns = originals_.data();
  I used = 1;
  for (I k = 0; k < a.nnz; ++k) {
    used += columns[k] != columns[used - 1] ? 1 : 0;
    columns[used - 1] = columns[k];
    indices_.data()[sorted.origins.data()[k]] = used - 1;
  }
  pattern_.cols = used;
  pattern_.indices = indices_.data();
}

template <Index I>
void UsedColumns<I>::restore(I* columns, I count) const {
  for_each(Backend{}, count, [columns, originals = originals_.data()](std::int64_t k) {
    columns[k] = originals[columns[k]];
  });
}

#define SPARSA_INSTANTIATE(I) template class UsedColumns<I>;
SPARSA_FOR_EACH_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::cpu
