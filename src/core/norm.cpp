#include <sparsa/norm.hpp>

#include <sparsa/convert.hpp>

#include "core/backend.hpp"
#include "core/instantiate.hpp"
#include "core/overloaded.hpp"
#include "portable/dense_reductions.hpp"

namespace sparsa::detail {
namespace {

template <class Matrix>
auto norm_of_values(const Matrix& a) {
  using T = typename Matrix::value_type;
  const VectorView<const T> values(unchecked, a.nnz(), a.values(), 1, a.device());
  return static_cast<Real<T>>(dispatch(a.device(), [&](auto backend) {
    return portable::norm<decltype(backend), T>(backend, values);
  }));
}

}  // namespace

template <Value T, Index I>
Real<T> norm(const SparseOperand<T, I>& a) {
  // Duplicate triplets add before they are squared.
  return std::visit(
      Overloaded{[](CooView<const T, I> coo) { return norm_of_values(sparsa::to_csr(coo)); },
                 [](const auto& canonical) { return norm_of_values(canonical); }},
      a.stored);
}

#define SPARSA_INSTANTIATE(T, I) template Real<T> norm(const SparseOperand<T, I>&);
SPARSA_FOR_EACH_VALUE_AND_INDEX(SPARSA_INSTANTIATE)

}  // namespace sparsa::detail
