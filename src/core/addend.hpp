// The terms of an element-wise sum, which is the one kernel behind filling, copying, scaling,
// adding and element-wise products.
#pragma once

#include <optional>

#include <sparsa/dense_view.hpp>

namespace sparsa {

template <Value T>
struct DenseFactor {
  DenseView<const T> view;
  bool conjugated = false;
};

/// `factor * a`, times `b` element by element if there is one.
template <Value T>
struct Addend {
  T factor;
  DenseFactor<T> a;
  std::optional<DenseFactor<T>> b = std::nullopt;
};

inline constexpr int most_addends_in_a_pass = 4;

}  // namespace sparsa
