// cuSPARSE's handle, types and descriptors, and the comparison of its results with sparsa's.
#pragma once

#include <cusparse.h>

#include <cmath>
#include <limits>
#include <memory>
#include <stdexcept>
#include <type_traits>

#include <sparsa/compressed.hpp>

#include "support/difference.hpp"

namespace sparsa::bench {

class PeerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw PeerError(cusparseGetErrorString(status));
}

inline cusparseHandle_t handle() {
  static auto* const one = [] {
    cusparseHandle_t made = nullptr;
    check(cusparseCreate(&made));
    return made;
  }();
  return one;
}

template <Value T>
inline constexpr cudaDataType value_code =
    ComplexValue<T> ? (sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F)
                    : (sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F);

template <Index I>
inline constexpr cusparseIndexType_t index_code =
    sizeof(I) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;

/// Owns a descriptor, given the function that destroys it.
template <class Pointer, auto Destroy>
using Descriptor = std::unique_ptr<std::remove_pointer_t<Pointer>,
                                   std::integral_constant<decltype(Destroy), Destroy>>;

using SparseDescriptor = Descriptor<cusparseSpMatDescr_t, cusparseDestroySpMat>;

template <class T, Index I>
SparseDescriptor describe(CsrView<T, I> a) {
  using V = std::remove_const_t<T>;
  cusparseSpMatDescr_t made = nullptr;
  check(cusparseCreateCsr(&made, a.rows(), a.cols(), a.nnz(), const_cast<I*>(a.offsets()),
                          const_cast<I*>(a.indices()), const_cast<V*>(a.values()), index_code<I>,
                          index_code<I>, CUSPARSE_INDEX_BASE_ZERO, value_code<V>));
  return SparseDescriptor(made);
}

/// Throws unless two arrays on the GPU agree to half the digits of T.
template <Value T>
void require_close(const T* ours, const T* theirs, std::int64_t count) {
  using R = Real<T>;
  const double difference =
      relative_difference(reinterpret_cast<const R*>(ours), reinterpret_cast<const R*>(theirs),
                          count * (ComplexValue<T> ? 2 : 1));
  if (!(difference <= std::sqrt(std::numeric_limits<R>::epsilon()))) {
    throw std::logic_error("the values differ from the peer's by " + std::to_string(difference));
  }
}

template <Value T, Index I>
void require_close(const Csr<T, I>& ours, const Csr<T, I>& theirs) {
  if (ours.nnz() != theirs.nnz() ||
      relative_difference(ours.offsets(), theirs.offsets(), ours.rows() + 1) != 0 ||
      relative_difference(ours.indices(), theirs.indices(), ours.nnz()) != 0) {
    throw std::logic_error("the pattern differs from the peer's");
  }
  require_close(ours.values(), theirs.values(), ours.nnz());
}

}  // namespace sparsa::bench
