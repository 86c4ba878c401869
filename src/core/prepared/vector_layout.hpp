// A second copy of a prepared matrix, arranged by a back end for products with one column.
#pragma once

#include <cstddef>

#include "core/product.hpp"

namespace sparsa {

/// A back end offers `choose_layout(backend, a)`, which gives null where plain rows do as well.
template <class Backend, class V, Index I>
class VectorLayout {
 public:
  VectorLayout() = default;
  VectorLayout(const VectorLayout&) = delete;
  VectorLayout& operator=(const VectorLayout&) = delete;
  virtual ~VectorLayout() = default;

  /// `product.a` is the matrix that it was chosen for, perhaps conjugated.
  virtual void multiply(Backend backend, const Product<V, I>& product) const = 0;
  /// Reads the values of that matrix again. Allocates nothing.
  virtual void refresh(Backend backend, const BlockRows<V, I>& a) = 0;
  virtual std::size_t bytes() const = 0;
};

}  // namespace sparsa
