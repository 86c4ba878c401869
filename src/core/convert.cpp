#include <sparsa/builder.hpp>
#include <sparsa/convert.hpp>

#include "core/backend.hpp"
#include "core/blocks.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"
#include "cpu/convert/convert.hpp"
#include "gpu/convert/convert.hpp"
#include "portable/entries.hpp"

namespace sparsa::detail {
namespace {

template <Value T, Index I>
Buffer<I> row_indices(CsrView<const T, I> a) {
  return dispatch(a.device(),
                  [&](auto backend) { return portable::row_indices(backend, pattern(a)); });
}

template <Value T, Index I>
Csr<T, I> from_triplets(CooView<const T, I> a) {
  return dispatch(a.device(), [&](auto backend) { return compress(backend, a); });
}

template <Value T, Index I>
Coo<T, I> to_triplets(CsrView<const T, I> a) {
  const Device device = a.device();
  return {unchecked,
          a.rows(),
          a.cols(),
          row_indices(a),
          {a.indices(), a.nnz(), device, device},
          {a.values(), a.nnz(), device, device}};
}

template <class Matrix>
Matrix conjugate_if(bool wanted, Matrix a) {
  if constexpr (ComplexValue<typename Matrix::value_type>) {
    if (wanted) {
      dispatch(a.device(),
               [&](auto backend) { portable::conjugate(backend, a.values(), a.nnz()); });
    }
  }
  return a;
}

}  // namespace

template <Value T, Index I>
Csr<T, I> to_csr(const SparseOperand<T, I>& a) {
  const Overloaded convert{
      [](CsrView<const T, I> csr) { return Csr<T, I>(csr, csr.device()); },
      [](CscView<const T, I> csc) {
        return dispatch(csc.device(),
                        [&](auto backend) { return transpose(backend, csc.transpose()); });
      },
      [](CooView<const T, I> coo) { return from_triplets(coo); },
      []<Layout L>(BlockedView<const T, I, L> blocks) { return from_blocks<T, I>({blocks}); }};
  return conjugate_if(a.conjugated, std::visit(convert, a.stored));
}

template <Value T, Index I>
Coo<T, I> to_coo(const SparseOperand<T, I>& a) {
  const Overloaded convert{
      [](CsrView<const T, I> csr) { return to_triplets(csr); },
      [](CscView<const T, I> csc) { return to_triplets(csc.transpose()).transpose(); },
      [](CooView<const T, I> coo) { return Coo<T, I>(coo, coo.device()); },
      [](BsrView<const T, I> bsr) { return sparsa::to_coo(from_blocks<T, I>({bsr})); },
      [](BscView<const T, I> bsc) { return sparsa::to_coo(bsc.transpose()).transpose(); }};
  return conjugate_if(a.conjugated, std::visit(convert, a.stored));
}

template <Value T, Index I>
Csr<T, I> canonicalize(CsrView<const T, I> a) {
  const Buffer<I> rows = row_indices(a);
  return from_triplets(CooView<const T, I>(unchecked, a.rows(), a.cols(), a.nnz(), rows.data(),
                                           a.indices(), a.values(), a.device()));
}

#define SPARSA_INSTANTIATE(T, I)                         \
  template Csr<T, I> to_csr(const SparseOperand<T, I>&); \
  template Coo<T, I> to_coo(const SparseOperand<T, I>&); \
  template Csr<T, I> canonicalize(CsrView<const T, I>);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
