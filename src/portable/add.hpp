// Two sparse matrices, combined entry by entry. They have one shape, with at least one row.
#pragma once

#include <sparsa/compressed.hpp>

namespace sparsa::portable {

/// alpha * A + beta * B.
template <class Backend, Value T, Index I>
Csr<T, I> add(Backend backend, T alpha, CsrView<const T, I> a, T beta, CsrView<const T, I> b);

template <class Backend, Value T, Index I>
Csr<T, I> hadamard(Backend backend, CsrView<const T, I> a, CsrView<const T, I> b);

}  // namespace sparsa::portable
