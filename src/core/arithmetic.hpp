// Small integer helpers for host code and kernels.
#pragma once

#include <sparsa/types.hpp>

namespace sparsa {

template <class N>
SPARSA_HOST_DEVICE constexpr N lesser(N a, std::type_identity_t<N> b) {
  return b < a ? b : a;
}

template <class N>
SPARSA_HOST_DEVICE constexpr N greater(N a, std::type_identity_t<N> b) {
  return a < b ? b : a;
}

template <class N>
SPARSA_HOST_DEVICE constexpr N ceil_div(N n, std::type_identity_t<N> divisor) {
  return n / divisor + static_cast<N>(n % divisor != 0);
}

template <class N>
SPARSA_HOST_DEVICE constexpr N round_up(N n, std::type_identity_t<N> multiple) {
  return ceil_div(n, multiple) * multiple;
}

/// The first position in [first, last) whose element is at least `key`, or else `last`.
template <class Element, class N, class Key>
SPARSA_HOST_DEVICE constexpr N lower_bound(const Element* sorted, N first,
                                           std::type_identity_t<N> last, Key key) {
  while (first < last) {
    const N middle = first + (last - first) / 2;
    if (sorted[middle] < key) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// The segment among [first, last) that holds `position`, where segment s starts at `offsets[s]`.
template <class Offset, class N, class Position>
SPARSA_HOST_DEVICE constexpr N segment_of(const Offset* offsets, N first,
                                          std::type_identity_t<N> last, Position position) {
  return lower_bound(offsets, first + 1, last, position + 1) - 1;
}

struct Plus {
  template <class N>
  SPARSA_HOST_DEVICE constexpr N operator()(N a, N b) const {
    return a + b;
  }
};

struct BitOr {
  template <class N>
  SPARSA_HOST_DEVICE constexpr N operator()(N a, N b) const {
    return a | b;
  }
};

struct Min {
  template <class N>
  SPARSA_HOST_DEVICE constexpr N operator()(N a, N b) const {
    return lesser(a, b);
  }
};

struct Max {
  template <class N>
  SPARSA_HOST_DEVICE constexpr N operator()(N a, N b) const {
    return greater(a, b);
  }
};

}  // namespace sparsa
